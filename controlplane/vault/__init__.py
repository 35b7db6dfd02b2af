"""Local copies of sacred files, to undo what no analysis could foresee."""
