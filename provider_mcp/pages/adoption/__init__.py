"""Makes items of the photos that a site already loads, and points its pages at them without changing their look.

`adopt` runs in the server. It has a worker `scan` the site, adds the items, and hands the update a plan for `edits`.
"""
