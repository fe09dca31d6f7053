"""The model as it is served: where it comes from, its scores, and the decisions they lead to."""
