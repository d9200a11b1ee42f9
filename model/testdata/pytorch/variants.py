"""Writes variants.zip: the tensors of saved_models/reference.pth.tar, saved in each way that the tests load."""

import argparse
import collections
import io
import zipfile

import numpy
import torch

state = torch.load("saved_models/reference.pth.tar")["state_dict"]
archive = zipfile.ZipFile("variants.zip", "w", zipfile.ZIP_DEFLATED)


def save(name, value, writer=torch.save, **options):
    buffer = io.BytesIO()
    writer(value, buffer, **options)
    archive.writestr(zipfile.ZipInfo(name), buffer.getvalue(), zipfile.ZIP_DEFLATED, 9)


def map_floats(function, source=state):
    return collections.OrderedDict((k, function(v) if v.is_floating_point() else v) for k, v in source.items())


def build_module():
    root = torch.nn.Module()
    for name, tensor in state.items():
        module = root
        *parents, leaf = name.split(".")
        for parent in parents:
            if parent not in module._modules:
                module.add_module(parent, torch.nn.Module())
            module = module._modules[parent]
        if "running" in leaf or not tensor.is_floating_point():
            module.register_buffer(leaf, tensor)
        else:
            module.register_parameter(leaf, torch.nn.Parameter(tensor))
    return root


def add_attribute(tensor):
    tensor = tensor.clone()
    tensor.note = "attribute"
    return tensor


# Each file in same/ holds the reference weights.
module = build_module()
optimizer = torch.optim.Adam(module.parameters())
doubled = map_floats(lambda t: 2 * t)
save("same/bare.pt", state)
save("same/plain-dict.pth", {"state_dict": dict(state)})
save("same/parameters.pt", {"state_dict": module.state_dict(keep_vars=True)})
save("same/attributes.pt", map_floats(add_attribute))
save("same/float64.pt", map_floats(lambda t: t.double() * (1 + 1e-12)))
save("same/compiled-parallel.pt", {"state_dict": {"module._orig_mod." + k: v for k, v in state.items()}})
save("same/compiled-cell.pt", {k.replace("unit1.", "unit1._orig_mod."): v for k, v in state.items()})
save("same/lightning.ckpt", {"state_dict": {"net." + k: v for k, v in state.items()}, "epoch": 3})
save("same/training-state.pt", {
    "ema": doubled, "model_state_dict": state, "optimizer": optimizer.state_dict(), "rng": torch.ByteTensor([1, 2]),
    "args": argparse.Namespace(rate=0.1), "history": collections.defaultdict(list, loss=[numpy.float32(1)]),
    "recent": collections.deque([1, 2]), "seen": {1, 2}, "empty": torch.zeros(0, 3), "broadcast": torch.ones(1).expand(50, 50),
})
save("same/module.pt", torch.nn.DataParallel(module))
save("same/torchscript.pt", torch.jit.script(module), torch.jit.save)
save("same/protocol-5.pt", {"state_dict": state}, pickle_protocol=5)
save("same/legacy.pth", {"state_dict": state}, _use_new_zipfile_serialization=False)
save("same/legacy-module.pth", module, _use_new_zipfile_serialization=False)
flat = torch.cat([v.flatten().float() for v in state.values()]).split([v.numel() for v in state.values()])
save("same/one-storage.pt", {k: part.view(v.shape) for (k, v), part in zip(state.items(), flat)})
torch.serialization.set_crc32_options(False)
save("same/no-checksums.pt", state)
torch.serialization.set_crc32_options(True)

# Each 16-bit file has a copy that PyTorch widened to float32. The first weights include subnormal numbers.
small = dict(state, **{"conv0.weight": state["conv0.weight"] * 1e-4})
for name, convert in ("float16", torch.Tensor.half), ("bfloat16", torch.Tensor.bfloat16):
    narrow = map_floats(convert, small)
    save(f"{name}.pt", narrow)
    save(f"{name}-widened.pt", map_floats(torch.Tensor.float, narrow))

save("two-networks.pt", {"teacher": doubled, "student": state})
save("integers.pt", map_floats(torch.Tensor.long))
save("other-network.pt", torch.nn.Linear(2, 2).state_dict())
save("missing-tensor.pt", {k: v for k, v in state.items() if k != "fc.weight"})
archive.close()
