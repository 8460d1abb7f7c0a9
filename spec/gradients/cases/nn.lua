local listed = require "spec.support.gradient_cases"
local each, exempt = listed.each, listed.exempt

exempt("it makes an optimiser", "nn.sgd nn.adam nn.adamw")

each("nn.relu nn.leaky_relu nn.gelu nn.silu nn.sigmoid nn.softplus", "$(x - 0.5)")
each("nn.softmax nn.log_softmax nn.layer_norm nn.rms_norm nn.batch_norm", "$(x * y)")
each("nn.layer_norm nn.rms_norm nn.batch_norm", "$(m, { weight = v, bias = w })")
each("nn.group_norm", "$(A.stack({ x, y, z, x * y }, 3), 2)")
each("nn.linear", "$(x, m, v)")
each("nn.flatten", "$(A.stack { x, y })")
each("nn.dropout", "A.seed(1) or $(x, 0.3)")
each("nn.rope", "$(x.T, { interleaved = true, offset = 2 })")
each(
  "nn.max_pool nn.avg_pool",
  "$(A.stack({ x, y }):expand_dims(4), 2, { stride = 1, padding = 1 })"
)
each("nn.conv", "$(A.stack { x.T, y.T }, A.stack({ y, z }, 2), { padding = 2, stride = 2 })")
each("nn.conv_transpose", "$(A.stack { x.T, y.T }, A.stack { y, z }, { stride = 2 })")
each("nn.conv nn.conv_transpose", "$(x, m:expand_dims(2), { groups = 3, padding = 1, bias = v })")
each("nn.attention", "$(x, m, m.T, { causal = true, mask = y })")
each("nn.cross_entropy", "$(x, { 3, 1 }, { weight = v, label_smoothing = 0.1 })", "$(x, y)")
each("nn.binary_cross_entropy_with_logits", "$(x - 0.5, y, { pos_weight = v })")
each("nn.clip_grad_norm", "$({ x, { v } }, 0.5)")
