"""What the rows of functions.lua need beside the usual inputs."""

MAKERS = {
    "rng": lambda known: known["xp"].random.default_rng(1),
    # NumPy 2 has renamed it.
    "trapezoid": lambda known: getattr(known["xp"], "trapezoid", None) or known["xp"].trapz,
}
