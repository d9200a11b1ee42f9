"""Writes reference.json. Run with NumPy 2.5.4 and scikit-learn 1.9.1."""

import json

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def gist(picture):
    x = np.log1p(255 * np.pad(picture, 8, mode="symmetric"))
    fx, fy = np.meshgrid(np.fft.fftfreq(128), np.fft.fftfreq(128))
    f, angle = np.hypot(fx, fy), np.angle(fx + 1j * fy)
    blur = np.exp(-np.log(2) * (128 * f / 4) ** 2)
    x = x - np.fft.ifft2(np.fft.fft2(x) * blur).real
    x = x / (0.2 + np.sqrt(np.abs(np.fft.ifft2(np.fft.fft2(x**2) * blur))))
    if not hasattr(gist, "bank"):
        turns = [np.angle(np.exp(1j * (angle + np.pi * o / 8))) for o in range(8)]
        radial = [(f / (0.3 / 1.85**s) - 1) ** 2 for s in range(4)]
        gist.bank = np.array(
            [np.exp(-3.5 * r - 2 * np.pi * t**2) for r in radial for t in turns]
        )
    energy = np.abs(np.fft.ifft2(np.fft.fft2(x) * gist.bank))[:, 8:-8, 8:-8]
    return energy.reshape(32, 4, 28, 4, 28).mean(axis=(2, 4)).ravel()


def classifier(c=1, **more):
    logistic = LogisticRegression(C=c, class_weight="balanced", max_iter=10000, **more)
    return make_pipeline(StandardScaler(), logistic)


if __name__ == "__main__":
    y, x = np.mgrid[:112, :112]
    picture = (x * x + 3 * x * y + 7 * y) % 256 / 256
    rng = np.random.default_rng(1)
    classes = np.repeat([0, 1, 2], [18, 8, 4])
    features = (rng.normal(size=(30, 4)) + np.eye(4)[classes]) * [1, 10, 0.1, 3] + 5
    features = features.round(3)
    fitted = classifier(tol=1e-12).fit(features, classes)
    reference = {
        "gist": gist(picture).round(9).tolist(),
        "features": features.tolist(),
        "classes": classes.tolist(),
        "probabilities": fitted.predict_proba(features).round(7).tolist(),
    }
    with open("reference.json", "w") as file:
        json.dump(reference, file)
