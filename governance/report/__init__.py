"""Views of the evidence: charts, HTML and PDF. Nothing here computes a figure."""
