"""The five models of Li, Sun and Yang (2018)."""
