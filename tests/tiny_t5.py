"""A T5 checkpoint with random weights and a few dozen pieces, laid out as Hugging Face's are."""

import io
import json
import string

import numpy as np
import safetensors.numpy
import sentencepiece

PAIRS = {
    "The Oslo metro will run 3 night lines from May.": "Why will the Oslo metro run at night?",
    'The library at Elm ends its "late fee" for good.': "Why does Elm end its “late fee”?",
}
WIDTH, INNER, PIECES = 32, 24, 128


def write_backbone(folder, gated=True, **changes):
    """`gated` is version 1.1. `changes` go into config.json."""
    folder.mkdir(parents=True, exist_ok=True)
    pieces = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*PAIRS, *PAIRS.values(), string.ascii_letters + "0123456789'?,"]),
        model_writer=pieces,
        vocab_size=PIECES - 8,
        model_type="bpe",
        character_coverage=1,
        user_defined_symbols=['▁"', '"'],
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "minloglevel": 2},
    )
    (folder / "spiece.model").write_bytes(pieces.getvalue())
    config = {"model_type": "t5", "vocab_size": PIECES, "d_model": WIDTH, "d_kv": INNER // 2}
    config |= {"d_ff": 40, "num_heads": 2, "num_layers": 1, "num_decoder_layers": 2}
    if gated:
        config |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    (folder / "config.json").write_text(json.dumps(config | changes))
    safetensors.numpy.save_file(random_weights(gated), folder / "model.safetensors")
    return folder


def random_weights(gated=True):
    shapes = dict.fromkeys(["shared", *["lm_head"] * gated], (PIECES, WIDTH))
    for stack, blocks in {"encoder": 1, "decoder": 2}.items():
        attentions = ["SelfAttention", *["EncDecAttention"] * (stack == "decoder")]
        shapes[f"{stack}.final_layer_norm"] = (WIDTH,)
        shapes[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"] = (32, 2)
        for path in (f"{stack}.block.{block}.layer" for block in range(blocks)):
            for at, name in enumerate(attentions):
                shapes |= {f"{path}.{at}.{name}.{part}": (INNER, WIDTH) for part in "qkv"}
                shapes[f"{path}.{at}.{name}.o"] = (WIDTH, INNER)
            last = len(attentions)
            shapes |= {f"{path}.{at}.layer_norm": (WIDTH,) for at in range(last + 1)}
            for part in ["wi_0", "wi_1"] if gated else ["wi"]:
                shapes[f"{path}.{last}.DenseReluDense.{part}"] = (40, WIDTH)
            shapes[f"{path}.{last}.DenseReluDense.wo"] = (WIDTH, 40)
    random = np.random.default_rng(0)

    def values(name, shape):
        spread = 1 if name in ("shared", "lm_head") else 0.15
        return random.normal(len(shape) == 1, spread, shape).astype(np.float32)

    return {f"{name}.weight": values(name, shape) for name, shape in shapes.items()}
