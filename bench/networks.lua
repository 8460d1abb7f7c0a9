-- Networks with clcore.nn, beside torch.compile on a GPU and PyTorch on a CPU. PYTHON must have it.
assert(loadfile "bench/programs.lua") "networks"
