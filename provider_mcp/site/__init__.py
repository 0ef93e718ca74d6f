"""A website and its media: markup, credits, references and the audit. Knows no network."""
