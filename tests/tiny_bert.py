"""A BERT checkpoint with random weights and few pieces, laid out as Hugging Face's are."""

import json
import string

import numpy as np
import safetensors.numpy

PAIRS = {
    "地铁3号线下月起延长运营时间，末班车推迟到零点。": "地铁3号线为何延长运营时间？",
    "市图书馆取消“滞纳金”，读者可用App续借。": "图书馆为何取消“滞纳金”？",
}
WIDTH, INNER, LAYERS, POSITIONS = 32, 40, 2, 256
PIECES = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
    # As in bert-base-chinese, there are no capitals and no curled quotes. 滞 is left unknown.
    *sorted(set("".join([*PAIRS, *PAIRS.values(), '什么吗会将新增"?.,'])) - set("滞“”Ap3")),
    *string.ascii_lowercase + string.digits,
    *(f"##{each}" for each in string.ascii_lowercase + string.digits),
    *["app", "why", "will", "the", "metro"],
]


def write_backbone(folder, older=True, **changes):
    """`older` has the `bert.` prefix, a head, and gamma and beta. `changes` go into config.json."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n", "utf-8")
    config = {"model_type": "bert", "vocab_size": len(PIECES), "hidden_size": WIDTH}
    config |= {"intermediate_size": INNER, "num_attention_heads": 2, "num_hidden_layers": LAYERS}
    config |= {"max_position_embeddings": POSITIONS}
    (folder / "config.json").write_text(json.dumps(config | changes))
    weights = random_weights()
    if older:
        weights = {
            f"bert.{name}".replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v
            for name, v in weights.items()
        } | {"cls.predictions.bias": np.zeros(len(PIECES), np.float32)}
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    return folder


def random_weights():
    tables = {"word": len(PIECES), "position": POSITIONS, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings": (rows, WIDTH) for name, rows in tables.items()}
    layers = {"embeddings.LayerNorm": (WIDTH,), "pooler.dense": (WIDTH, WIDTH)}
    for path in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            layers[f"{path}.attention.{part}"] = (WIDTH, WIDTH)
        layers |= {f"{path}.{at}output.LayerNorm": (WIDTH,) for at in ("attention.", "")}
        layers[f"{path}.intermediate.dense"] = (INNER, WIDTH)
        layers[f"{path}.output.dense"] = (WIDTH, INNER)
    shapes = {f"{path}.weight": shape for path, shape in (shapes | layers).items()}
    shapes |= {f"{path}.bias": shape[:1] for path, shape in layers.items()}
    random = np.random.default_rng(0)

    def values(name, shape):
        spread = 0.03 if "position" in name else 0.15
        return random.normal(name.endswith("Norm.weight"), spread, shape).astype(np.float32)

    return {name: values(name, shape) for name, shape in shapes.items()}
