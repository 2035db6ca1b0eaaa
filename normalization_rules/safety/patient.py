def load_patient_reader(source: object = None) -> None:
    pass
