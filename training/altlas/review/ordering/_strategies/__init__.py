"""One strategy a file. Each is a module with the two functions of `ranker._Strategy`."""
