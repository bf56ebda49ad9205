"""Random NumPy expressions in a vector x of length 4, as source text."""

UNARY = """-{0}; np.abs({0}); np.sin({0}); np.cos({0}); np.tanh({0}); np.arctan({0}); {0} ** 2;
np.exp(np.sin({0})); np.log(1 + {0} ** 2); np.sqrt(2 + np.cos({0})); np.log1p(np.abs({0}));
np.expm1(np.tanh({0})); np.arcsinh({0}); np.clip({0}, -0.5, 0.7); (1.5 + np.sin({0})) ** -1.3;
np.tan(np.tanh({0})); np.arcsin(np.tanh({0}) / 2); np.cosh(np.sin({0})); 2.0 ** np.cos({0});
np.floor(3 * {0} + 0.123) * {0}; np.where({0} > 0.0123, np.sqrt({0}), {0} ** 3)"""
BINARY = """{0} + {1}; {0} - {1}; {0} * {1}; {0} / (1 + {1} ** 2); np.maximum({0}, {1} + 0.0123);
np.minimum({0}, 0.0123 - {1}); np.logaddexp({0}, {1}); np.hypot({0}, 1 + {1} ** 2);
np.where({0} < {1} + 0.0123, {0}, 2 * {1}); np.arctan2({0}, 2 + np.sin({1}))"""
VECTOR = """{v}[::-1]; np.roll({v}, 1); A @ {v}; {v} @ A; np.cumsum({v}); {v}[[0, 0, 3, 1]];
np.concatenate([{v}[2:], {v}[:2]]); np.array([{n}, 1.5, {n}, {n}]); {v}.reshape(2, 2).T.ravel();
np.outer({v}, {v}).mean(axis=0); ({v}[:, None] * A).max(axis=1); {v} * {n}; np.diag({v}) @ {v};
({v}.reshape(2, 2) @ {v}.reshape(2, 2)).flatten(); np.einsum('ij,j->i', A, {v});
np.tile({v}[:2], 2); special.softmax({v}); special.log_softmax({v}); special.expit({v})"""
NUMBER = """{v}.sum(); np.mean({v}); np.max({v} + A[0]); np.min({v} + A[1]); {v} @ {v}; {v}[2];
np.dot({v}, A[2]); np.linalg.norm({v} + A[3]); np.linalg.norm({v} + A[0], 1); np.var({v});
special.logsumexp({v}); np.prod(np.tanh({v})); sum(entry for entry in {v});
{v}[np.argmax({v} + A[2])]"""


def expression(chance, depth, is_vector=True):
    if depth == 0:
        return "x" if is_vector else f"x[{chance.randrange(4)}]"
    forms = chance.choice([UNARY, BINARY, VECTOR if is_vector else NUMBER])
    form = chance.choice(forms.split(";")).strip()
    for field, kind in (("{v}", True), ("{n}", False)):
        while field in form:
            form = form.replace(field, f"({expression(chance, depth - 1, kind)})", 1)
    if forms in (UNARY, BINARY):
        form = form.format(*(f"({expression(chance, depth - 1, is_vector)})" for _ in range(2)))
    return form
