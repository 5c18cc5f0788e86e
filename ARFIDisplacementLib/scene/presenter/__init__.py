"""The cases of a scene, and the work that the panel and the console ask for."""
