# The options of run.sh and of the scripts beside it, with their defaults. false_alarm is given as --false-alarm.

_before=$option_names
option train= "background speech, labelled"
option model= "a model folder or a pretrained network, in place of --train"
option network= "with --train, a pretrained network (an .onnx file or a name) to train a back end for"
option enroll= "speech of the people to recognise, labelled"
option cohort= "labelled speech to normalise scores against; by default the background"
option trials= "score only these pairs"
option exp= "folder for the results and the model"
option work= "folder for features, UBMs and statistics, which experiments may share; by default --exp"
option system= "default, gmm, svm, isv, jfa, ivector or pairwise" choices "default gmm svm isv jfa ivector pairwise"
option features= "feature name, such as PPMD; by default the system's own"
option mfcc_config= "Kaldi's mfcc.conf, with the front end's window, shift, mel bands and band edges"
option norm= "none, z, t, zt, tz, s or as, and for the default system gallery or none; by default the system's own" \
  choices "$NORMS gallery"
option gaussians= "size of the UBM; by default chosen from the amount of speech" limit 16384
option ivector_dim= "by default chosen from the number of utterances" limit 2000
option sample_rate= "8000 or 16000; by default the highest that the background supports" choices "8000 16000"
option vad_margin=12 "frames on either side of loud speech that are kept too; Jin and Wang keep none" limit 6000
option speech_detector= "true removes tones, music and noise before the VAD; only the systems of the papers go without" \
  choices "true false"
option channel= "0, 1, ... or mix, where a recording's channels differ"
option false_alarm=0.05 "share of strangers' recordings that may be given a name" pattern "${SHARE[@]}"
option max_skipped=10 "percentage of the background that may be unusable" limit 100
option skip_speakers=false "go on without a speaker who has no usable enrolment audio; their trials score 0"
option text_scores=true "false keeps scores in binary form only"
option noises= "for the default system, a folder of noise to train with, such as MUSAN"
option rooms= "likewise of room responses, such as RIRS_NOISES"
option examples= "its number of training examples; by default chosen from the amount of speech" limit 300000
option train_network= "true trains its network too, in place of the ready one; that needs PyTorch" choices "true false"
option network_opts= "options for irosis-train-network; they imply --train-network true"
option order=vu "JFA's training order: vu (D fixed), vud or vdu" choices "vu vud vdu"
option backend= "in place of the system's own: scorer or svm on statistics; cosine, plda or pairwise on vectors" \
  choices "scorer svm cosine plda pairwise"
option scoring= "for the scorer: linear, nox, intx, pointx, ubmx or frames" choices "$SCORINGS"
option kernel= "for the SVM: plain, gumi, kl, l2, bhatt or wbhatt" choices "$KERNELS"
option em_jobs=1 "if above 1, EM steps are split over this many jobs, for a cluster" pattern "${COUNT[@]}"
option ubm_opts= "options for irosis-train-ubm"
option full_ubm_opts= "options for irosis-train-full-ubm"
option v_opts= "options for irosis-train-v"
option u_opts= "options for irosis-train-u or irosis-train-isv"
option d_opts= "options for irosis-train-d"
option extractor_opts= "options for irosis-train-extractor"
option backend_opts= "options for the back end's program"
option cohort_opts= "options for irosis-make-cohort"
custom_options=" ${option_names#"$_before"}"

# Groups of options that a system refuses as a whole.
neural_options="noises rooms examples train_network network_opts"
published_options="features mfcc_config cohort backend scoring kernel ubm_opts full_ubm_opts v_opts u_opts d_opts"
published_options+=" extractor_opts backend_opts cohort_opts"
