"""Work that joins a provider to a project: download, add to a site, preview."""
