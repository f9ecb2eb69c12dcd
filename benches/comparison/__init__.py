"""What `benches/compare` runs. Each section is a function that prints Markdown tables."""
