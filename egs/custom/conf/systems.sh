# shellcheck shell=bash disable=SC2154
# Each system's defaults, for the options that the user leaves out.

case $system in
  default) : "${features:=FBANK40+PITCH32}" "${norm:=gallery}" ;;
  gmm | isv | jfa) : "${features:=KALDI20_DD_CMN}" "${backend:=scorer}" "${norm:=as}" ;;
  svm) : "${features:=KALDI20_DD_CMN}" "${backend:=svm}" "${norm:=as}" ;;
  ivector) : "${features:=KALDI20_DD_CMN}" "${backend:=plda}" "${norm:=as}" ;;
  pairwise) : "${features:=KALDI20_DD_CMN}" "${backend:=pairwise}" "${norm:=as}" ;;
esac
