"""The same result, report and numbers for every case of a cohort. `run` runs one.

Nothing is imported here, so that the panel can list a study without loading Matplotlib.
"""
