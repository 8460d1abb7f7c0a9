"""The twins of decode.lua, for NumPy and PyTorch. peers.py gives them their names."""
import math

STEPS = 128 // shrink


def weight(shape, seed):
    return (noise(shape, seed) - 0.5) * 2 / math.sqrt(shape[-2])


def layers(count, width):
    hidden = width * 8 // 3 // 64 * 64
    shapes = dict(qkv=(width, 3 * width), out=(width, width), gate=(width, hidden), up=(width, hidden),
                  down=(hidden, width))
    return [{name: weight(shape, i + 20 * j) for j, (name, shape) in enumerate(shapes.items())}
            for i in range(1, count + 1)]


def with_numpy(model, embed, head, heads):
    norm = lambda x: x / np.sqrt(np.square(x).mean(-1, keepdims=True) + np.float32(1e-5))
    def forward(token, at):
        x = embed[token:token + 1] * 100
        for w in model:
            q, w["keys"][:, at], w["values"][:, at] = (norm(x) @ w["qkv"]).reshape(3, heads, 64)
            scores = q[:, None] @ w["keys"][:, :at + 1].swapaxes(1, 2) / 8
            e = np.exp(scores - scores.max(-1, keepdims=True))
            x = x + (e / e.sum(-1, keepdims=True) @ w["values"][:, :at + 1]).reshape(1, -1) @ w["out"]
            h = norm(x)
            gate = h @ w["gate"]
            x = x + (gate / (1 + np.exp(-gate)) * (h @ w["up"])) @ w["down"]
        return np.abs(x), (norm(x) @ head).argmax()
    return forward


def with_torch(model, embed, head, heads):
    """Compiled, this is the usual fast form: a cache of fixed size, a mask, and one CUDA graph."""
    import torch.nn.functional as F

    norm = lambda x: F.rms_norm(x, x.shape[-1:], eps=1e-5)
    places = floats(range(128)).long()
    def forward(token, at):
        x = embed[token] * 100
        for w in model:
            q, k, v = (norm(x) @ w["qkv"]).reshape(3, heads, 1, 64)
            w["keys"].index_copy_(1, at, k), w["values"].index_copy_(1, at, v)
            share = (q @ w["keys"].mT / 8).masked_fill(places > at, -math.inf).softmax(-1)
            x = x + (share @ w["values"]).reshape(1, -1) @ w["out"]
            h = norm(x)
            x = x + (F.silu(h @ w["gate"]) * (h @ w["up"])) @ w["down"]
        return x.abs(), (norm(x) @ head).argmax()
    if peer == "compiled":
        for tensor in [embed, head, places] + [t for w in model for t in w.values()]:
            xp._dynamo.mark_static_address(tensor)
        forward = xp.compile(forward, mode="reduce-overhead")
    def call(token, at):
        x, token = forward(places.new_full((1,), token), places[at:at + 1].clone())
        return x.clone(), token
    return call


def decode():
    heads, words = 12 // shrink, 32000 // shrink
    width = heads * 64
    model, embed, head = layers(12 // shrink, width), weight((words, width), 100), weight((width, words), 101)
    for w in model:
        w["keys"], w["values"] = zeros(heads, 128, 64), zeros(heads, 128, 64)
    forward = (with_numpy if xp is np else with_torch)(model, embed, head, heads)
    now = {}
    def step(_):
        x, token = forward(now["token"], now["at"])
        now.update(at=now["at"] + 1, token=int(token))
        return (x,)
    step.restart = lambda: now.update(at=0, token=0)
    return [embed[0]], step


PROGRAMS = (("decode", STEPS, decode),)
