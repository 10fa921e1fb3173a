"""Asking a collection of documents: a BM25 index in front of the ranker and the reader."""
