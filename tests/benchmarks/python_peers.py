"""The Python peers of stages.py, each as a program. They run in their own environment and never import IROSIS.

Usage: python python_peers.py FUNCTION ARGUMENT...
"""

import json
import sys

import kaldiio
import numpy as np


def read_pairs(path):
    with open(path) as lines:
        return dict(line.strip().split(None, 1) for line in lines)


def native_mfcc(rate, recordings, features, marks):
    import kaldi_native_fbank as knf
    import soundfile

    options = knf.MfccOptions()
    options.num_ceps, options.frame_opts.samp_freq, options.frame_opts.dither = 20, int(rate), 0
    options.mel_opts.num_bins = 23
    with kaldiio.WriteHelper(features) as write_features, kaldiio.WriteHelper(marks) as write_marks:
        for key, path in read_pairs(recordings).items():
            computer = knf.OnlineMfcc(options)
            computer.accept_waveform(int(rate), (32768 * soundfile.read(path, dtype="float32")[0]).tolist())
            computer.input_finished()
            cepstra = np.array([computer.get_frame(frame) for frame in range(computer.num_frames_ready)], np.float32)
            write_features(key, cepstra)
            write_marks(key, (cepstra[:, 0] > 5 + 0.5 * cepstra[:, 0].mean()).astype(np.float32))


def sklearn_ubm(gaussians, iterations, features, output):
    from sklearn.mixture import GaussianMixture

    frames = np.concatenate([matrix for _, matrix in kaldiio.load_scp_sequential(features)])
    settings = {"max_iter": int(iterations), "init_params": "random_from_data", "reg_covar": 1e-3, "random_state": 0}
    gmm = GaussianMixture(int(gaussians), covariance_type="diag", **settings).fit(frames)
    np.savez(output, weights=gmm.weights_, means=gmm.means_, variances=gmm.covariances_)


def llreval_metrics(scores, output):
    from llreval.quick_eval import tarnon_2_eer_cllr_mincllr

    with np.load(scores) as arrays:
        eer, cllr, min_cllr = tarnon_2_eer_cllr_mincllr(arrays["targets"], arrays["others"])
    with open(output, "w") as stream:
        json.dump({"rocch_eer": 100 * float(eer), "cllr": float(cllr), "min_cllr": float(min_cllr)}, stream)


def bob_statistics(table, keys):
    """The statistics are centred and whitened, so their UBM has zero means and unit variances."""
    from bob.learn.em import GMMMachine, GMMStats

    matrices, statistics = kaldiio.load_scp(table), []
    for key in keys:
        matrix = matrices[key].astype(np.float64)
        each = GMMStats(len(matrix), matrix.shape[1] - 1)
        each.n, each.sum_px, each.t = matrix[:, 0], matrix[:, 1:], matrix[:, 0].sum()
        statistics.append(each)
    ubm = GMMMachine(len(matrix))
    ubm.means, ubm.variances = np.zeros(each.sum_px.shape), np.ones(each.sum_px.shape)
    return ubm, statistics


def bob_speakers(table, utt2spk):
    labels, speakers = read_pairs(utt2spk), {}
    ubm, statistics = bob_statistics(table, labels)
    for speaker, each in zip(labels.values(), statistics, strict=True):
        speakers.setdefault(speaker, []).append(each)
    return ubm, speakers


def bob_machine(ubm, factors):
    from bob.learn.em import JFAMachine

    with np.load(factors) as arrays:
        voices, channels = arrays["voices"], arrays["channels"]
    machine = JFAMachine(r_U=channels.shape[1], r_V=voices.shape[1], ubm=ubm, relevance_factor=16)
    machine.V, machine.U = voices, channels
    return machine


def bob_train(rank, iterations, table, utt2spk, output):
    from bob.learn.em import JFAMachine

    labels = read_pairs(utt2spk)
    ubm, statistics = bob_statistics(table, labels)
    machine = JFAMachine(r_U=int(rank), r_V=int(rank), em_iterations=int(iterations), ubm=ubm, relevance_factor=16)
    machine.fit(statistics, np.unique(list(labels.values()), return_inverse=True)[1])
    np.savez(output, voices=machine.V, channels=machine.U)


def bob_map(table, utt2spk, output):
    from bob.learn.em import GMMMachine
    from bob.learn.em.gmm import map_gmm_m_step

    ubm, speakers = bob_speakers(table, utt2spk)
    with kaldiio.WriteHelper(output) as write:
        for speaker, statistics in speakers.items():
            machine = GMMMachine(ubm.n_gaussians, trainer="map", ubm=ubm)
            map_gmm_m_step(machine, sum(statistics[1:], start=statistics[0]), relevance_factor=16)
            write(speaker, machine.means.ravel().astype(np.float32))


def bob_enroll(factors, table, utt2spk, output):
    ubm, speakers = bob_speakers(table, utt2spk)
    machine = bob_machine(ubm, factors)
    with kaldiio.WriteHelper(output) as write:
        for speaker, statistics in speakers.items():
            y, z = machine.enroll(statistics)
            write(speaker, (machine.V @ y + machine.D * z).astype(np.float32))


def bob_score(factors, models, table, output):
    """All pairs in one call of linear_scoring, which is far quicker than JFAMachine.score on each."""
    from bob.learn.em import linear_scoring

    ubm, statistics = bob_statistics(table, read_pairs(table))
    machine, shape = bob_machine(ubm, factors), (-1, *ubm.means.shape)
    means = np.array([row for _, row in kaldiio.load_ark(models)]).reshape(shape)
    channels = np.array([machine.estimate_ux([each]) for each in statistics]).reshape(shape)
    np.save(output, linear_scoring(means, ubm, statistics, channels, frame_length_normalization=True))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
