"""The one reader of tables, behind sources, `normalize`, `study` and uploads. A column is what its cells are.

`reading` has the order of work. A file's sheets (`files`) get their headers (`headers`). The herbs are found in a
matrix (`matrices`) or in lists (`herb_columns`, `lists`, `doses`), rows are joined into prescriptions (`grouping`), and
the other columns get their roles (`fields`).
"""
