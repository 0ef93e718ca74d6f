"""Stock providers. Each owns its hosts, licence and credit."""
