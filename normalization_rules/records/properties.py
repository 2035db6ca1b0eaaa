def load_properties(source: object = None) -> None:
    pass
