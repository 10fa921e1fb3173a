"""DGCNN's eight features as the post states them, one token at a time."""

from statistics import fmean

from rapidfuzz.distance import Levenshtein


def four_features(question, passages):
    """For each symbol of each passage: is it in the question, the share of other passages that
    hold it, and the Jaccard similarity and edit distance of the window around it."""
    m, asked = len(question), set(question)
    contents = [set(passage) for passage in passages]
    features = []
    for passage in passages:
        rows = []
        for i, symbol in enumerate(passage):
            window = passage[max(i - m // 2, 0) : i - m // 2 + m]
            seen = set(window)
            others = sum(symbol in content for content in contents) - 1
            rows.append(
                [
                    float(symbol in asked),
                    others / len(passages),
                    len(asked & seen) / len(asked | seen),
                    Levenshtein.distance(question, window) / m,
                ]
            )
        features.append(rows)
    return features


def plain_features(question_words, passages_words):
    """For each passage, a list of eight numbers a token: four on words, four on characters."""
    by_word = four_features(question_words, passages_words)
    by_character = four_features("".join(question_words), ["".join(p) for p in passages_words])
    features = []
    for words, word_rows, character_rows in zip(passages_words, by_word, by_character, strict=True):
        rows, start = [], 0
        for word, row in zip(words, word_rows, strict=True):
            own = character_rows[start : start + len(word)]
            rows.append(row + [fmean(column) for column in zip(*own, strict=True)])
            start += len(word)
        features.append(rows)
    return features
