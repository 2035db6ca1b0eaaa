"""The one reader of tables, behind sources, `normalize`, `study` and uploads. A column is what its cells are.

A file's sheets (`files`) get their headers (`headers`). The herbs are found in a matrix (`matrices`) or in lists
(`lists`, with their `doses`), rows are joined into prescriptions (`grouping`), and `reading` says how all that went.
"""
