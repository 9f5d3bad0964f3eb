"""The two processes of `altlas serve`: the server that predicts and the worker that trains."""
