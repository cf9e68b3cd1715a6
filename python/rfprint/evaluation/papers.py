"""Published figures. They come from the authors' own recordings, and none is reproduced here."""

# Table A1 of the fingerprint paper: F1 by frame.
_DETECTORS = ("autoencoder", "cnn-autoencoder", "one-class-svm", "isolation-forest", "lof")
_TABLE_A1 = {
    "mean-difference/gammatone": (0.9680, 0.8780, 0.8924, 0.7299, 0.9166),
    "mean-difference/inverse-mel": (0.9927, 0.9026, 0.9320, 0.7475, 0.9246),
    "mean-difference/linear": (0.9694, 0.8448, 0.9232, 0.7160, 0.9247),
    "mean-difference/mel": (0.9624, 0.8225, 0.9243, 0.7187, 0.9239),
    "raw": (0.6472, 0.5572, 0.6876, 0.6297, 0.7175),
    "uniform/gammatone": (0.8673, 0.8741, 0.6518, 0.6403, 0.5684),
    "uniform/inverse-mel": (0.8758, 0.8700, 0.6013, 0.6519, 0.6418),
    "uniform/linear": (0.8645, 0.8875, 0.6974, 0.6002, 0.7220),
    "uniform/mel": (0.8930, 0.8865, 0.7749, 0.8179, 0.7169),
    "window-variance/gammatone": (0.9578, 0.8990, 0.9296, 0.8832, 0.9131),
    "window-variance/inverse-mel": (0.9670, 0.8849, 0.9524, 0.8887, 0.9054),
    "window-variance/linear": (0.9404, 0.7872, 0.8901, 0.8872, 0.9204),
    "window-variance/mel": (0.9740, 0.7941, 0.9182, 0.7352, 0.8905),
}
FRAME_F1 = {
    f"{features}/{detector}": f1
    for features, row in _TABLE_A1.items()
    for detector, f1 in zip(_DETECTORS, row, strict=True)
}
MAIN = "mean-difference/inverse-mel/autoencoder"
FRAME_EER, SIGNAL_EER = 0.0699, 0.0601
# Tables 2 to 4: F1 by frame, averaged over the rest of the grid.
MEAN_F1 = {
    "emphasis": {
        "window-variance": 0.8871,
        "mean-difference": 0.8801,
        "uniform": 0.7687,
        "raw": 0.6534,
    },
    "scale": {"inverse-mel": 0.9054, "gammatone": 0.8934, "linear": 0.8806, "mel": 0.8662},
    "detector": {
        "autoencoder": 0.9069,
        "one-class-svm": 0.8484,
        "lof": 0.8455,
        "cnn-autoencoder": 0.8401,
        "isolation-forest": 0.7477,
    },
}
# Tables 5 and 6: F1, FAR and FRR, by frame and by signal, on a subset of its data.
THRESHOLD_RULES = {
    "f1": (0.9505, 0.1794, 0.0292),
    "percentile": (0.9299, 0.3188, 0.0153),
    "mean-3sd": (0.9280, 0.3163, 0.0166),
    "median-3mad": (0.9135, 0.1495, 0.0952),
}
VOTING_RULES = {
    "majority": (0.9685, 0.1388, 0.0139),
    "f1": (0.9538, 0.2006, 0.0092),
    "normal-only": (0.9386, 0.1866, 0.0609),
}
# Table 7: F1 by frame and by signal.
ALPHAS = {
    0.90: (0.9335, 0.9757),
    0.91: (0.9338, 0.9762),
    0.92: (0.9339, 0.9760),
    0.93: (0.9338, 0.9757),
    0.94: (0.9333, 0.9760),
    0.95: (0.9335, 0.9765),
    0.96: (0.9334, 0.9760),
    0.97: (0.9336, 0.9763),
    0.98: (0.9335, 0.9759),
    0.99: (0.9336, 0.9766),
}

# Tables 5 and 7 of the statistics paper: the error by window, and seconds of training.
CLASSIFIERS = {
    "xgboost-svm": (0.00527, 0.12254),
    "dnn": (0.007027, 1937.04),
    "xgboost": (0.007905, 0.0781),
    "random-forest": (0.01098, 0.26557),
    "adaboost": (0.012956, 0.7491),
    "k-nn": (0.033816, 0.02693),
    "radius-neighbours": (0.036232, 0.035934),
    "naive-bayes": (0.05907, 0.003),
    "nearest-centroid": (0.09222, 0.002),
    "zigbee-svm": (0.00044, 0.384),
}
