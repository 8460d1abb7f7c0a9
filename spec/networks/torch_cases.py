"""Seeded cases for clcore.nn, with what PyTorch gives for each. torch.lua runs them.

usage: torch_cases.py FOLDER SEED ROUNDS TYPE...

Case N has a Lua expression in N.lua. N.npz has its inputs, the `result`, a `cotangent` for that, and
`by_NAME`, the gradient for each input of floats. The inputs are rounded to the case's type, and
PyTorch then works in doubles, so that the error that is judged is clcore's alone.
"""

import math
import sys

import numpy as np
import torch
import torch.nn.functional as F

TYPES = {"half": torch.half, "bfloat16": torch.bfloat16, "float": torch.float, "double": torch.double}


def lua(value):
    if isinstance(value, dict):
        return "{ %s }" % ", ".join(f"{k} = {lua(v)}" for k, v in value.items() if v is not None)
    if isinstance(value, (list, tuple)):
        return "{ %s }" % ", ".join(map(lua, value))
    return str(value).lower() if isinstance(value, bool) else repr(value)


def with_names(options, *names, fixed=()):
    """The options in Lua, and an entry for each of these inputs. The fixed ones get no gradient."""
    entries = [f"{name} = {name}, " for name in names]
    entries += [f"{name} = A.stop_gradient({name}), " for name in fixed]
    return "{ " + "".join(entries) + lua(options)[2:]


def pick(*choices):
    return choices[rng.integers(len(choices))]


def ints(count, low, high):
    return [int(n) for n in rng.integers(low, high + 1, count)]


def normal(*shape):
    return torch.from_numpy(rng.normal(size=shape))


def batch():
    return pick(0, 1, 2, 2, 3, 3, 3)


def channels_first(fn):
    return lambda x, **others: fn(x.movedim(-1, 1), **others).movedim(1, -1)


def activations():
    x = normal(batch(), 37) * pick(1, 3, 40)
    x.view(-1)[:2] = 0
    for name in "relu", "sigmoid", "silu", "softplus", "gelu", "leaky_relu":
        yield f"nn.{name}(x)", lambda x: getattr(F, name)(x), dict(x=x)
    yield "nn.leaky_relu(x, 0.2)", lambda x: F.leaky_relu(x, 0.2), dict(x=x)
    yield "nn.softplus(x, { beta = 2, threshold = 5 })", lambda x: F.softplus(x, 2, 5), dict(x=x)
    yield 'nn.gelu(x, { approximate = "tanh" })', lambda x: F.gelu(x, approximate="tanh"), dict(x=x)
    x, axis = normal(batch(), 5, 19) * pick(1, 1e4), pick(1, 2, 3)
    x[:, 1, 3] = -math.inf if axis > 1 else 0
    yield f"nn.softmax(x, {axis})", lambda x: F.softmax(x, axis - 1), dict(x=x)
    yield f"nn.log_softmax(x / 4, {axis})", lambda x: F.log_softmax(x / 4, axis - 1), dict(x=x)


def layers():
    x, n = normal(batch(), *ints(pick(0, 1, 2), 1, 9), 24), pick(1, 7, 40)
    yield "nn.linear(x, w, b)", lambda x, w, b: F.linear(x, w, b), dict(x=x, w=normal(n, 24), b=normal(n))
    yield "nn.flatten(x)", lambda x: x.movedim(-1, 1).flatten(1), dict(x=x)
    options = dict(interleaved=pick(True, False), offset=pick(None, 9), base=pick(None, 500))

    def rope(x):
        places = torch.arange(x.shape[-2]).double()[:, None] + (options["offset"] or 0)
        turns = torch.exp(1j * places * (options["base"] or 1e4) ** (-torch.arange(12).double() / 12))
        if options["interleaved"]:
            return torch.view_as_real(torch.complex(x[..., ::2], x[..., 1::2]) * turns).flatten(-2)
        z = torch.complex(x[..., :12], x[..., 12:]) * turns
        return torch.cat([z.real, z.imag], -1)

    yield f"nn.rope(x, {lua(options)})", rope, dict(x=x)


def norms():
    x = normal(pick(2, 3), *ints(pick(0, 1, 2), 2, 5), 12) * 2 + pick(0, 5)
    inputs, eps = dict(x=x, weight=normal(12), bias=normal(12)), pick(1e-5, 0.1)
    options = with_names(dict(eps=eps), "weight", "bias")
    empty = dict(inputs, x=x[:0])
    for given in inputs, empty:
        yield f"nn.layer_norm(x, {options})", lambda x, **o: F.layer_norm(x, (12,), eps=eps, **o), given
        yield (
            f"nn.rms_norm(x, {with_names(dict(eps=eps), 'weight')}) + 0 * bias",
            lambda x, weight, bias: F.rms_norm(x, (12,), weight, eps) + 0 * bias,
            given,
        )
    groups = pick(1, 3, 4)
    group_norm = channels_first(lambda x, **o: F.group_norm(x, groups, eps=eps, **o))
    yield f"nn.group_norm(x, {groups}, {options})", group_norm, inputs
    training, mean, var = pick(True, False), [0.5] * 12, [2.0] * 12

    def batch_norm(x, weight, bias):
        running = torch.tensor([mean, var]).double()
        y = F.batch_norm(x.movedim(-1, 1), *running, weight, bias, training, 0.25, eps).movedim(1, -1)
        return y + running[0] - running[1]

    settings = with_names(dict(eps=eps, training=training, momentum=0.25), "weight", "bias")
    yield (
        f"""(function()
          local o = {settings}
          o.running_mean, o.running_var = A.full(12, 0.5, x.type), A.full(12, 2.0, x.type)
          return nn.batch_norm(x, o) + o.running_mean - o.running_var
        end)()""",
        batch_norm,
        inputs,
    )


def convolutions():
    for transposed in False, True:
        rank, groups = pick(1, 2, 2, 3), pick(1, 1, 2, 3)
        inner, outer = pick((1, 1), (1, 2), (3, 5), (4, 17), (16, 33), (20, 70))
        sizes, stride, dilation = ints(rank, 1, 3), ints(rank, 1, 3), ints(rank, 1, 2)
        options = dict(stride=stride, dilation=dilation, padding=ints(rank, 0, 2), groups=groups)
        if transposed:
            options["output_padding"] = [int(rng.integers(max(pair))) for pair in zip(stride, dilation)]
        elif pick(True, False, False):
            options.update(padding="same", stride=1)
        x = normal(batch(), *ints(rank, 5, (150, 16, 7)[rank - 1]), groups * inner)
        layout = (groups * inner, outer) if transposed else (groups * outer, inner)
        name = "conv_transpose" if transposed else "conv"
        fn = getattr(F, f"{name}{rank}d")
        yield (
            f"nn.{name}(x, w, {with_names(options, 'bias')})",
            channels_first(lambda x, w, bias: fn(x, w, bias, **options)),
            dict(x=x, w=normal(*layout, *sizes) / 4, bias=normal(groups * outer)),
        )


def pooling():
    rank = pick(1, 2, 3)
    size = [pick(2, 20)] if rank == 1 else ints(rank, 2, 3)
    x = normal(batch(), *ints(rank, *((45, 60) if rank == 1 else (5, 9))), 3).round()  # with ties
    options = dict(stride=pick(None, ints(rank, 1, 3)), padding=pick(0, 1), ceil_mode=pick(True, False))
    for name, more in ("max", dict(dilation=pick(1, 2))), ("avg", dict(count_include_pad=pick(True, False))):
        fn, given = getattr(F, f"{name}_pool{rank}d"), {k: v for k, v in {**options, **more}.items() if v is not None}
        yield f"nn.{name}_pool(x, {lua(size)}, {lua(given)})", channels_first(lambda x: fn(x, size, **given)), dict(x=x)


def attention():
    for queries, keys in (pick(1, 5), pick(3, 70)), (pick(64, 70, 131), pick(65, 96, 150)):
        shared, share, width, n = pick(1, 2), pick(1, 2, 3), pick(8, 20, 64, 80), pick(5, 64, 140)
        front = pick((), (batch(),), (2, 1))
        inputs = dict(
            q=normal(*front, shared * share, queries, width),
            k=normal(*front, shared, keys, width),
            v=normal(*front, shared, keys, n),
        )
        options = dict(causal=pick(True, False), scale=pick(None, None, 0.05))
        shape = pick((queries, keys), (1, keys), (queries, 1), (shared * share, queries, keys))
        kind = pick("none", "bool", "fixed", "learned")
        if kind != "none":
            is_seen = torch.from_numpy(rng.random(shape) < 0.7)
            if shape[-2] > 1:
                is_seen[..., 0, :] = False
            inputs["mask"] = is_seen if kind == "bool" else normal(*shape).where(is_seen, -math.inf)

        def attend(q, k, v, mask=torch.tensor(True)):
            mask = torch.zeros(()).double().where(mask, -math.inf) if mask.dtype == torch.bool else mask
            mask = (mask.detach() if kind == "fixed" else mask).expand(*q.shape[:-1], keys)
            if options["causal"]:
                mask = mask.where(torch.ones(queries, keys).bool().tril(keys - queries), -math.inf)
            with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
                return F.scaled_dot_product_attention(q, k, v, mask, scale=options["scale"], enable_gqa=True)

        settings = with_names(options, fixed=["mask"]) if kind == "fixed" else with_names(options, "mask")
        yield f"nn.attention(q, k, v, {settings})", attend, inputs


def losses():
    rows, reduction = (batch(), 4), pick("mean", "sum", "none")
    x, weight = normal(*rows, 7) * pick(1, 1000), normal(7).abs()
    labels = torch.from_numpy(rng.integers(1, 8, rows))
    options = dict(reduction=reduction, label_smoothing=pick(0, 0.1))
    ignored, names = pick(None, 3), pick((), ("weight",))

    def entropy(x, labels, weight=None):
        given = dict(options, weight=weight if weight is None else weight.detach())
        if labels.is_floating_point():
            return F.cross_entropy(x.movedim(-1, 1), labels.movedim(-1, 1), **given)
        return F.cross_entropy(x.movedim(-1, 1), labels - 1, ignore_index=(ignored or 0) - 1, **given)

    for given, more in (labels, dict(ignore_index=ignored)), (normal(*rows, 7).softmax(-1), {}):
        settings = with_names({**options, **more}, fixed=names)
        yield f"nn.cross_entropy(x, labels, {settings})", entropy, dict(x=x, labels=given, **{n: weight for n in names})
    x.view(-1)[:1] = 0
    settings = with_names(dict(reduction=reduction), fixed=["weight", "pos_weight"])
    yield (
        f"nn.binary_cross_entropy_with_logits(x, y, {settings})",
        lambda x, y, weight, pos_weight: F.binary_cross_entropy_with_logits(
            x, y, weight.detach(), pos_weight=pos_weight.detach(), reduction=reduction
        ),
        dict(x=x, y=normal(*rows, 7).sigmoid(), weight=weight, pos_weight=normal(7).abs()),
    )


def optimisers():
    decay, limit = dict(weight_decay=pick(None, 0.1)), pick(0.5, 100)
    for name, options in (
        ("SGD", dict(lr=0.1, **decay, **pick({}, dict(momentum=0.9, dampening=0.3), dict(momentum=0.5, nesterov=True)))),
        ("Adam", dict(lr=0.1, betas=pick(None, (0.5, 0.9)), **decay)),
        ("AdamW", dict(lr=0.1, eps=pick(None, 0.01), **decay)),
    ):

        def train(a, b, ga, gb):
            params = [a.detach().clone(), b.detach().clone()]
            optimiser = getattr(torch.optim, name)(params, **{k: v for k, v in options.items() if v is not None})
            for step in range(3):
                params[0].grad, params[1].grad = ga[step].detach().clone(), gb[step].detach().clone()
                torch.nn.utils.clip_grad_norm_(params, limit)
                optimiser.step()
            return torch.cat([p.flatten() for p in params])

        yield (
            f"""(function()
              local p, optimiser = A.stop_gradient {{ a, {{ b = b }} }}, nn.{name.lower()} {lua(options)}
              for i = 1, 3 do
                local g = A.stop_gradient {{ ga[i], {{ b = gb[i] }} }}
                p = optimiser:step(p, (nn.clip_grad_norm(g, {limit})))
              end
              return A.concatenate {{ p[1]:flatten(), p[2].b }}
            end)()""",
            train,
            dict(a=normal(2, 3), b=normal(4), ga=normal(3, 2, 3), gb=normal(3, 4)),
        )


def write(stem, name, code, fn, inputs):
    for key, value in inputs.items():
        inputs[key] = value.to(TYPES[name]).double().clone().requires_grad_() if value.is_floating_point() else value
    result = fn(**inputs)
    cotangent = normal(*result.shape).to(TYPES[name]).double()
    floats = {key: value for key, value in inputs.items() if value.is_floating_point()}
    slopes = [None] * len(floats)
    if result.requires_grad:
        slopes = torch.autograd.grad(result, list(floats.values()), cotangent, allow_unused=True)
    saved = dict(inputs, result=result, cotangent=cotangent)
    for (key, value), slope in zip(floats.items(), slopes):
        saved["by_" + key] = torch.zeros_like(value) if slope is None else slope
    np.savez(stem + ".npz", **{key: value.detach().numpy() for key, value in saved.items()})
    with open(stem + ".lua", "w") as file:
        file.write(f"return {lua(name)}, {lua(list(inputs))}, [[return {code}]]")


folder, seed, rounds, *names = sys.argv[1:]
torch.set_num_threads(1)
count = 0
for turn in range(int(rounds)):
    rng = np.random.default_rng([int(seed), turn])
    for group in activations, layers, norms, convolutions, pooling, attention, losses, optimisers:
        for code, fn, inputs in group():
            count += 1
            write(f"{folder}/{count}", names[turn % len(names)], code, fn, dict(inputs))
