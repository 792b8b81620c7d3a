"""These sentences explain the columns of the table of scores, on the board and in the reference."""

COLUMNS = {
    "model, name": "The model's name in commands, and its name in words.",
    "task, measure, part": "What was measured. A measure such as accuracy_by_class has a row for each part. "
    "One that ends in _by_group has a row for each group of people. ceiling_by_group, number_weight_by_group "
    "and those that begin with people_ describe those people, and not the model.",
    "value, low, high": "The value, with its 95% interval.",
    "reason, n, p": "Why a value is missing or what must be known of it, and its n and p where it has them.",
    "architecture, objective, dataset, parameters": "The kind of network, what it was trained to do, on which "
    "pictures, and its number of weights.",
    "layer, pool, depth, features": "Which features were read. default is the output, and best is the best layer.",
    "size, mean, std, precision, distance, decision": "How the model saw the pictures, and how it chose. "
    "For a model that gives its own answers, precision and distance mean nothing.",
    "weights, revision, network, epoch, recipe, run": "Which weights these are, with their revision on the hub. "
    "A run called mean is the mean of a recipe.",
    "task_version, stimuli, data, style, seed, quick, budget, options": "Which pictures and trials it met. "
    "Compare only rows that agree in all of these, and in the people.",
    "human, groups, reference": "Which people it was measured against.",
}
ON_THE_BOARD = {
    "rank, ties_with": "A headline's rank, and the ranks that the data cannot tell from it. "
    "Rows whose layer is best have a ranking of their own.",
    "people, ceiling, chance": "People's own value, the most that their noise allows, and chance.",
    "runs, best_layer, optimism": "How many runs a mean rests on, which layer was best, and what was taken off for "
    "having chosen it.",
}
