"""A model's domain of use: which rows it can be trusted to have learnt about, and why another is outside."""
