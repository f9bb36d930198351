"""Find the data in a `grid` that people laid out: below its `header`, and without `stray_rows`."""
