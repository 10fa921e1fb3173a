"""Enrich Chinese word vectors with the character embeddings of `bert-base-chinese`.

Every word of jieba's dictionary gets a vector, also where the given file lacks it. Only BERT's
embedding table is used, so the reader needs no transformer to run.
"""

import argparse
from pathlib import Path

import jieba
import numpy as np
from gensim.models import KeyedVectors
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from wenda.features.vector_files import read_vectors

BERT = "google-bert/bert-base-chinese"
WORD_WIDTH, MEAN_WIDTH, LAST_WIDTH = 160, 128, 96
FITTED_ROWS = 20_000


def reduced(vectors: np.ndarray, width: int) -> np.ndarray:
    """The principal components of the directions, at unit spread."""
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    vectors = vectors - vectors[:FITTED_ROWS].mean(axis=0)
    fitted = vectors[:FITTED_ROWS]
    axes = np.linalg.eigh(fitted.T @ fitted)[1][:, ::-1][:, :width]
    return vectors @ axes / (fitted @ axes).std()


def character_vectors() -> dict[str, np.ndarray]:
    pieces = Path(hf_hub_download(BERT, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    with safe_open(hf_hub_download(BERT, "model.safetensors"), "np") as file:
        table = file.get_tensor("bert.embeddings.word_embeddings.weight")
    rows = [row for row, piece in enumerate(pieces) if len(piece) == 1]
    return dict(zip((pieces[row] for row in rows), reduced(table[rows], MEAN_WIDTH), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", help="Chinese word vectors, most frequent word first")
    parser.add_argument("out", help="a word2vec binary file")
    arguments = parser.parse_args()

    given, characters = read_vectors(arguments.vectors), character_vectors()
    frequencies = jieba.Tokenizer.gen_pfdict(jieba.Tokenizer().get_dict_file())[0]
    listed = sorted(filter(frequencies.get, frequencies), key=lambda word: -frequencies[word])
    cut = [word for word in given.index_to_key if len(word) == 1 or frequencies.get(word)]
    words = list(dict.fromkeys([*cut, *characters, *listed]))

    known = reduced(given.vectors, WORD_WIDTH)
    matrix = np.zeros((len(words), known.shape[1] + MEAN_WIDTH + LAST_WIDTH), np.float32)
    for word, row in zip(words, matrix, strict=True):
        whole, mean, last = np.split(row, [known.shape[1], known.shape[1] + MEAN_WIDTH])
        if word in given:
            whole[:] = known[given.key_to_index[word]]
        if spelt := [characters[character] for character in word if character in characters]:
            mean[:], last[:] = sum(spelt) / len(spelt) ** 0.5, spelt[-1][:LAST_WIDTH]
    enriched = KeyedVectors(matrix.shape[1])
    enriched.add_vectors(words, matrix)
    enriched.save_word2vec_format(arguments.out, binary=True)


if __name__ == "__main__":
    main()
