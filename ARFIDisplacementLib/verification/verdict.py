"""Three plain sentences: which method is best, what it shows, and what to beware of."""

from .record import TUNED_LOUPAS, Verification, title_of
from .recovery import MIN_KEPT

DATA_TITLES = {
    "snr_db": "SNR",
    "decorrelation": "decorrelation",
    "clutter_db": "clutter",
    "clipped_share": "clipping",
    "background_um_per_ms": "background motion",
    "push_um": "push",
}
_MAX_SCALE_ERROR = 0.1
_SIGNIFICANT_LESION_MM = 5.0  # Half as wide as the 0.5 ml that counts as significant cancer.
_MIN_WITHIN_TWO_STD = 0.9
_MAX_STD_PER_ERROR = 1.5


def faults_of(found: Verification, method: str) -> list[str]:
    """What speaks against a method, whatever its error. Each follows the method's title."""
    faults, scale = [], found.scale[method]
    if found.error_um[method] is None:
        return ["gave no estimate"]
    if scale is not None and scale <= _MAX_SCALE_ERROR:
        return [f"reads 1 µm as {scale:.2f}"]
    if scale is not None and abs(scale - 1) > _MAX_SCALE_ERROR:
        faults.append(f"reads {abs(scale - 1):.0%} too {'high' if scale > 1 else 'low'}")
    size_mm = _SIGNIFICANT_LESION_MM
    kept = [found.kept_at(method, size_mm, depth_mm) for depth_mm in found.lesion_depths_mm]
    known = sorted(each for each in kept if each is not None)
    if known and size_mm in found.lesion_sizes_mm:
        usual = known[len(known) // 2]
        if usual < MIN_KEPT * min(scale or 1, 1):
            faults.append(f"blurs, keeping {usual:.0%} of the contrast of a {size_mm:g} mm lesion")
    return faults


def std_judgement(found: Verification, method: str) -> str:
    """Whether a method's own standard deviation holds. Empty if it gives none."""
    within, std_um = found.within_two_std.get(method), found.std_um.get(method)
    if within is None or std_um is None:
        return ""
    if within < _MIN_WITHIN_TWO_STD:
        return "too small"
    return "too large" if std_um > _MAX_STD_PER_ERROR * (found.error_um[method] or 0) else "holds"


def best_method(found: Verification) -> str | None:
    """The least error among the methods without a fault, or else among all."""
    errors_um = {method: um for method, um in found.error_um.items() if um is not None}
    # Noise hides lesions too, so a method that shows none is no better for being sharp.
    sound = [m for m in errors_um if not faults_of(found, m) and found.usable_depth_mm[m]]
    return min(sound or errors_um, key=errors_um.__getitem__, default=None)


def verdict(found: Verification) -> str:
    if (best := found.best_method) is None:
        return "No method gave an estimate that could be checked."
    sentences = _comparison(found, best), _reach(found, best), _cautions(found)
    return " ".join(filter(None, sentences))


def _comparison(found: Verification, best: str) -> str:
    errors_um = {method: um for method, um in found.error_um.items() if um is not None}
    others = [method for method in errors_um if method != best]
    kernel = " ({:g} wavelengths by {:g} lines)".format(*found.tuned_kernel) * (
        best == TUNED_LOUPAS
    )
    text = f"{title_of(best)}{kernel} is best on this data, with an error of "
    text += f"{errors_um[best]:.2g} µm"
    if others:
        rival = TUNED_LOUPAS if TUNED_LOUPAS in others else others[0]
        text += f" against {errors_um[rival]:.2g} for {title_of(rival)}"
    return f"{text}."


def _reach(found: Verification, best: str) -> str:
    size_mm, depth_mm = found.smallest_lesion_mm[best], found.usable_depth_mm[best]
    if not found.lesion_sizes_mm:
        return "The image is too small for planted lesions."
    if size_mm is None:
        return f"It shows none of the planted lesions, of up to {found.lesion_sizes_mm[-1]:g} mm."
    deep = (
        f", down to a depth of {depth_mm:.0f} mm" if depth_mm else ", but single voxels are noise"
    )
    return f"It shows lesions from about {size_mm:.2g} mm{deep}."


def _cautions(found: Verification) -> str:
    cautions = []
    for method in found.methods:
        faults = faults_of(found, method)
        inside = found.inside_training.get(method, {})
        if outside := [DATA_TITLES[name] for name, each in inside.items() if each is False]:
            faults.append(f"is outside its training in {_listed(outside)}")
        if std_judgement(found, method) == "too small":
            faults.append("states too small a standard deviation")
        if faults:
            cautions.append(f"{title_of(method)} {', and '.join(faults)}")
    return f"Take care: {'; '.join(cautions)}." if cautions else ""


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
