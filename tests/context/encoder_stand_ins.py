"""Tiny encoders with random weights, in the formats of the real ones."""

import json
import string

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from wenda.features.tokens import Tokenizer

WIDTH, DEPTH, POSITIONS = 8, 6, 24
PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "The", "cat", "sat", "##ting", "sit"),
    *"().,?[]白云山高",
    *string.ascii_lowercase,
    *(f"##{letter}" for letter in string.ascii_lowercase),
]


def encode(store, texts, language="en", keep=False):
    return store.encode(texts, Tokenizer(language)(texts), keep).texts


def write_bert(folder, seed=0):
    tables = {"word": len(PIECES), "position": POSITIONS, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, WIDTH) for name, n in tables.items()}
    dense = {"pooler.dense": (WIDTH, WIDTH), "embeddings.LayerNorm": (WIDTH,)}
    for block in (f"encoder.layer.{index}" for index in range(DEPTH)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            dense[f"{block}.attention.{name}"] = (WIDTH, WIDTH)
        dense[f"{block}.intermediate.dense"] = (16, WIDTH)
        dense[f"{block}.output.dense"] = (WIDTH, 16)
        dense[f"{block}.attention.output.LayerNorm"] = dense[f"{block}.output.LayerNorm"] = (WIDTH,)
    for name, shape in dense.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(seed)
    weights = {
        name: rng.normal("LayerNorm.weight" in name, 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    config = {
        "model_type": "bert",
        "vocab_size": len(PIECES),
        "num_hidden_layers": DEPTH,
        "num_attention_heads": 1,
        "hidden_size": WIDTH,
        "intermediate_size": 16,
        "max_position_embeddings": POSITIONS,
    }
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config, indent=1))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    return folder


def bert_in_numpy(folder, pieces, second_from=POSITIONS):
    """Layers 2, 4 and 6 for each piece."""
    weights = load_file(folder / "model.safetensors")

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    ids = [PIECES.index(piece) for piece in ["[CLS]", *pieces, "[SEP]"]]
    segments = (np.arange(len(ids)) >= second_from) * 1
    rows = {"word": ids, "position": slice(len(ids)), "token_type": segments}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items())
    x, layers = norm("embeddings", x), []
    for block in (f"encoder.layer.{index}" for index in range(DEPTH)):
        q, k, v = (dense(f"{block}.attention.self.{name}", x) for name in ("query", "key", "value"))
        attended = dense(f"{block}.attention.output.dense", softmax(q @ k.T / WIDTH**0.5, 1) @ v)
        x = norm(f"{block}.attention.output", x + attended)
        inner = dense(f"{block}.intermediate.dense", x)
        inner = inner * (1 + erf(inner / 2**0.5)) / 2
        x = norm(f"{block}.output", x + dense(f"{block}.output.dense", inner))
        layers.append(x)
    return np.stack(layers[1::2], 1)[1:-1]


def write_elmo(folder, seed=0, signature="tokens"):
    """Its upper layers are the sums of the word vectors to either side, and their tanh."""
    import tensorflow as tf

    module = tf.Module()
    module.table = tf.Variable(np.random.default_rng(seed).normal(size=(997, 4)).astype("float32"))

    @tf.function(autograph=False)
    def run(tokens, sequence_len):
        words = tf.gather(module.table, tf.strings.to_hash_bucket_fast(tokens, 997))
        seen = words * tf.sequence_mask(sequence_len, tf.shape(tokens)[1], tf.float32)[..., None]
        sums = tf.concat([tf.cumsum(seen, 1), tf.cumsum(seen, 1, reverse=True)], -1)
        return {"word_emb": words, "lstm_outputs1": sums, "lstm_outputs2": tf.tanh(sums)}

    traced = run.get_concrete_function(
        tf.TensorSpec((None, None), tf.string), tf.TensorSpec((None,), tf.int32)
    )
    tf.saved_model.save(module, str(folder), {signature: traced})
    return folder
