"""The twin of vadv.lua, in whole-array steps. bench/programs/peers.py gives it its names."""
is_jax = peer == "jax"
if is_jax:
    import jax


class Keys:
    def __getitem__(self, key):
        return key


at = Keys()  # at[1:, 0] is that key


def assign(a, key, value):
    if is_jax:
        return a.at[key].set(value)
    a[key] = value
    return a


def loop(begin, end, body, carried):
    """For loops whose shapes are fixed, which JAX need not unroll."""
    if is_jax:
        return jax.lax.fori_loop(begin, end, body, carried)
    for i in range(begin, end):
        carried = body(i, carried)
    return carried


def vadv():
    n, levels, rate = 256 // shrink, 64, 0.15
    u, pos, tend, stage = (noise((n, n, levels), seed) for seed in (3, 4, 5, 7))
    w = 0.2 * noise((n + 1, n, levels), 6)
    wind = lambda k: 0.125 * (w[1:, :, k] + w[:-1, :, k])
    def step(stage):
        def up(k, carried, has_below=True, has_above=True):
            cs, ds = carried
            pivot, rhs = rate, rate * pos[:, :, k] + tend[:, :, k] + stage[:, :, k]
            if has_below:
                lower = -wind(k)
                pivot, rhs = pivot - lower * (1 + cs[:, :, k - 1]), rhs - lower * (u[:, :, k - 1] - u[:, :, k] + ds[:, :, k - 1])
            if has_above:
                upper = wind(k + 1)
                pivot, rhs = pivot - upper, rhs - upper * (u[:, :, k + 1] - u[:, :, k])
                cs = assign(cs, at[:, :, k], upper / pivot)
            return cs, assign(ds, at[:, :, k], rhs / pivot)
        carried = up(0, (xp.zeros_like(stage), xp.zeros_like(stage)), has_below=False)
        cs, ds = up(levels - 1, loop(1, levels - 1, up, carried), has_above=False)
        def down(i, carried):
            k, (out, x) = levels - 1 - i, carried
            x = ds[:, :, k] - cs[:, :, k] * x
            return assign(out, at[:, :, k], rate * (x - pos[:, :, k])), x
        return loop(0, levels, down, (stage, xp.zeros_like(stage[:, :, 0])))[:1]
    return [stage], step


PROGRAMS = (("vadv", 8, vadv),)
