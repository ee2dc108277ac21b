"""Coding candidates in a dictionary of templates under atomic norms (Song, Li and Chen).

Samples are rows here, so the paper's Y = D Z + E reads `candidates = codes @ templates + error`.
"""
