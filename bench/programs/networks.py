"""The twins of networks.lua, with PyTorch's own layers. peers.py gives them their names."""
import math

import torch.nn.functional as F

xp.backends.cudnn.allow_tf32, xp.backends.cudnn.benchmark = False, True
norm = lambda x: F.rms_norm(x, x.shape[-1:], eps=1e-5)


def weight(shape, seed, kind="float32"):
    return cast((noise(shape, seed) - 0.5) * 2 / math.sqrt(math.prod(shape[1:])), kind)


def layers(count, width, kind="float32"):
    hidden = width * 8 // 3 // 64 * 64
    shapes = dict(qkv=(3 * width, width), out=(width, width), gate=(hidden, width), up=(hidden, width),
                  down=(width, hidden))
    return [{name: weight(shape, i + 20 * j, kind) for j, (name, shape) in enumerate(shapes.items())}
            for i in range(1, count + 1)]


def feed(x, w):
    h = norm(x)
    return x + F.linear(F.silu(F.linear(h, w["gate"])) * F.linear(h, w["up"]), w["down"])


def block(x, w):
    q, k, v = F.linear(norm(x), w["qkv"]).reshape(*x.shape[:2], 3, -1, 64).permute(2, 0, 3, 1, 4)
    mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).reshape(x.shape)
    return feed(x + F.linear(mixed, w["out"]), w)


def decode():
    """Compiled, this is the usual fast form: a cache of fixed size, a mask, and one CUDA graph."""
    heads, words = 12 // shrink, 32000 // shrink
    width, places, now = heads * 64, floats(range(128)).long(), {}
    model, embed, head = layers(12 // shrink, width), weight((words, width), 100), weight((words, width), 101)
    for w in model:
        w["keys"], w["values"] = zeros(heads, 128, 64), zeros(heads, 128, 64)
    def forward(token, at):
        x = embed[token] * 100
        for w in model:
            q, k, v = F.linear(norm(x), w["qkv"]).reshape(3, heads, 1, 64)
            w["keys"].index_copy_(1, at, k), w["values"].index_copy_(1, at, v)
            share = (q @ w["keys"].mT / 8).masked_fill(places > at, -math.inf).softmax(-1)
            x = feed(x + F.linear((share @ w["values"]).reshape(1, width), w["out"]), w)
        return x.abs(), F.linear(norm(x), head).argmax()
    if peer == "compiled":
        for tensor in [embed, head, places] + [t for w in model for t in w.values()]:
            xp._dynamo.mark_static_address(tensor)
        forward = xp.compile(forward, mode="reduce-overhead")
    def step(_):
        x, token = forward(places.new_full((1,), now["token"]), places[now["at"]:now["at"] + 1].clone())
        now.update(at=now["at"] + 1, token=int(token))
        return (x.clone(),)
    step.restart = lambda: now.update(at=0, token=0)
    return [embed[0]], step


def prefill(kind):
    def make():
        length, width = 4096 // shrink // shrink, 1024 // shrink
        model = layers(2, width, kind)
        def step(x):
            for w in model:
                x = block(x, w)
            return (norm(x).abs(),)
        return [cast(noise((1, length, width), 7), kind)], step
    return make


def denoise(kind):
    def make():
        side = 512 // shrink // shrink
        taps = [weight((64, 64, 3, 3), i, kind).contiguous(memory_format=xp.channels_last) for i in range(1, 9)]
        def step(x):
            x = x.permute(0, 3, 1, 2)
            for w in taps:
                x = F.relu(F.conv2d(x, w, padding=1) + 0.1)
            return (x.permute(0, 2, 3, 1),)
        return [cast(noise((1, side, side, 64), 9), kind)], step
    return make


def training(kind):
    def make():
        texts, length, width, words = 64 // shrink // shrink, 256, 384, 128
        model, embed = layers(6 // shrink, width), weight((words, width), 100)
        params = [p.requires_grad_() for p in [embed] + [t for w in model for t in w.values()]]
        first, tokens = [p.detach().clone() for p in params], (noise((texts, length + 1), 3) * words).long()
        optimiser = xp.optim.AdamW(params, lr=1e-4, fused=True)
        @wrap
        def loss_of():
            x = cast(embed, kind)[tokens[:, :-1]]
            for w in model:
                x = block(x, {name: cast(a, kind) for name, a in w.items()})
            logits = F.linear(norm(x), cast(embed, kind)).float()
            return F.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())
        def step(_):
            optimiser.zero_grad()
            loss = loss_of()
            loss.backward()
            optimiser.step()
            return (loss.detach(),)
        def restart():
            optimiser.state.clear()
            for p, value in zip(params, first):
                p.data.copy_(value)
        step.restart = restart
        return [zeros()], step
    return make


PROGRAMS = (
    ("decode", 128 // shrink, decode),
    ("prefill_float", 5, prefill("float32")), ("prefill_half", 5, prefill("float16")),
    ("denoise_float", 5, denoise("float32")), ("denoise_half", 5, denoise("float16")),
    ("training_float", 5, training("float32")), ("training_bfloat16", 5, training("bfloat16")),
)
