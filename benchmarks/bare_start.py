"""Does only what no fast run of a timm model can skip: it imports the libraries, and loads and exports the network."""

import gc
import os
import sys

if __name__ == "__main__":
    gc.disable()
    import numpy as np

    from bench.encoding.eager import Normalised
    from bench.encoding.fast import Exported
    from bench_timm.build import as_network, create

    network = as_network(create(sys.argv[1], pretrained=True))
    Exported(Normalised(network), np.zeros((1, network.size, network.size, 3), dtype=np.uint8))
    os._exit(0)  # Python's own exit would add half a second.
