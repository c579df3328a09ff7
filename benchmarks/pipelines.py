"""What a default training job does, done with pandas and scikit-learn or glum."""

import warnings

import numpy as np
import pandas as pd
from glum import GeneralizedLinearRegressorCV, TweedieDistribution
from sklearn import linear_model as sk
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler, TargetEncoder

warnings.simplefilter("ignore")
_POWERS = {"poisson": 1, "tweedie": 1.5, "gamma": 2}
_ALPHAS = np.geomspace(1, 1e-5, 10)


def pipelines(type, shape):
    """Each peer's, by name. They try ten penalties where the library has no default."""
    is_sparse = shape.levels > 50 or shape.words > 0
    if type in ("additive", "auto") and not shape.words:
        trees = HistGradientBoostingClassifier if type == "auto" else HistGradientBoostingRegressor
        return {"boosted trees": _pipeline(shape, trees(), "passthrough", TargetEncoder())}
    if type == "naive_bayes":
        scaler, bayes = (MinMaxScaler(clip=True), MultinomialNB()) if is_sparse else (None, None)
        return {"scikit-learn": _pipeline(shape, bayes or GaussianNB(), scaler or "passthrough")}
    if power := _POWERS.get(type):
        family = TweedieDistribution(power)
        learners = {
            "scikit-learn": GridSearchCV(sk.TweedieRegressor(power=power), {"alpha": _ALPHAS}),
            "glum": GeneralizedLinearRegressorCV(family=family, link="log", alphas=_ALPHAS),
        }
        return {name: _pipeline(shape, learner) for name, learner in learners.items()}
    # Leaving one row out needs a factor of the whole design, which is quick only if it is narrow.
    ridge = sk.RidgeCV(_ALPHAS * shape.rows, cv=5 if shape.levels + shape.words > 1_000 else None)
    logistic = sk.LogisticRegressionCV(scoring="neg_log_loss")
    learners = {
        "linear": sk.LinearRegression(),
        "ridge": ridge,
        "additive": ridge,
        "lasso": sk.LassoCV(),
        "elastic_net": sk.ElasticNetCV(),
        "logistic": logistic,
        "auto": logistic,
    }
    return {"scikit-learn": _pipeline(shape, learners[type])}


def _pipeline(shape, learner, for_numbers=None, for_levels=None):
    steps = [(for_numbers or StandardScaler(), make_column_selector(r"^x\d"))]
    if shape.levels:
        steps.append((for_levels or OneHotEncoder(handle_unknown="ignore"), ["place"]))
    if shape.words:
        steps.append((CountVectorizer(min_df=2), "review"))
    return make_pipeline(make_column_transformer(*steps), learner)


def from_a_file(pipeline, path):
    """Reads, tunes on four fifths, scores the rest, and tunes on all rows."""
    frame = pd.read_csv(path)
    x, y = frame.drop(columns="y"), frame.y
    x_seen, x_unseen, y_seen, y_unseen = train_test_split(x, y, test_size=0.2, random_state=0)
    pipeline.fit(x_seen, y_seen).score(x_unseen, y_unseen)
    return pipeline.fit(x, y)
