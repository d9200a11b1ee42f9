#!/usr/bin/env bash
# Checks the CUDA back end on a real GPU. docs/gpu.md describes it.
#
#   bench/gpu-check.sh [STEP...]         in a clone: builds the kit, runs/gpu-check, and runs it
#   bench/gpu-check.sh kit               only builds the kit, which needs no Go where it runs
#   KIT/gpu-check.sh [STEP...]           runs a kit
#
# Logs go to $OUT, or else to KIT/logs. $PYTHON names a Python that has PyTorch.
set -uo pipefail
here="$(cd "$(dirname "$0")" && pwd)"

if [[ ! -f $here/binaries.tar.xz ]]; then
  set -e
  cd "$here/.."
  kit=runs/gpu-check
  mkdir -p $kit/bin
  export CGO_ENABLED=0 GOOS=linux
  go build -ldflags '-s -w' -o $kit/bin/ ./cmd/xilab
  go test -c -tags long -ldflags '-s -w' -o $kit/bin/ ./model ./model/internal/cuda
  XZ_OPT='-1 -T0' tar -cJf $kit/binaries.tar.xz -C $kit bin
  rm -r $kit/bin
  cp -r bench/gpu-check.sh bench/hgru_torch.py model/testdata $kit
  [[ -z ${XILAB_SHARED:-} ]] || cp -r --no-preserve=mode "$XILAB_SHARED"/public/{expected,authors} $kit
  [[ ${1:-} != kit ]] || exit 0
  exec $kit/gpu-check.sh "$@"
fi

cd "$here" || exit
logs="${OUT:-$here/logs}" work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
mkdir -p "$logs" && tar -xJf binaries.tar.xz -C "$work" || exit
export PATH="$work/bin:$PATH" XILAB_CACHE="$work/cache" XILAB_REAL_GPU=1
VIRTUAL_ENV="$("${PYTHON:-python3}" -c 'import sys; print(sys.prefix)')" && export VIRTUAL_ENV # PyTorch brings an NVRTC

# Each step prints its findings, and fails if one misses its target. All else that it has to say goes to stderr.

doctor() { limited 120 xilab doctor; }

kernels() { limited 200 cuda.test -test.v >&2 && echo "every operation equals the interpreter's"; }

fixtures() { limited 200 model.test -test.v -test.run GPU >&2 && echo "the fixtures, the other networks and the optimisers agree"; }

sanitizer() {
  local tool pids=() status=0
  for tool in memcheck racecheck initcheck synccheck; do
    limited 200 compute-sanitizer --tool $tool --error-exitcode 1 cuda.test -test.run KernelsEqual >&2 &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=1; done
  ((status == 0)) && echo "memcheck, racecheck, initcheck and synccheck are clean"
}

# The authors' weights, against their code's ξ.
xi() {
  local task precision status=0
  [[ -d expected ]] || { echo "the kit was built without XILAB_SHARED, so it has no reference values"; return 1; }
  for task in grouping mazes; do
    for precision in float32 tf32; do
      limited 100 xilab xi expected/$task/index.csv --model authors/hgru_$task/saved_models/*.pth.tar --device cuda --precision $precision >"$work/xi.csv" &&
        compare_xi "$task in $precision" $precision <"$work/xi.csv" || status=1
    done
  done
  return $status
}

# In float32, maze 37.png is held to the 0.106 by which PyTorch's two layouts differ on it, as on the CPU.
compare_xi() {
  tr -d '\r' | awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
    { d = $at["xi"] - $at["expected_xi"]; printf "%.9f %s %d\n", d < 0 ? -d : d, $at["file"], $at["choice"] != $at["expected_choice"] }' |
    LC_ALL=C sort -n | awk -v name="$1" -v precision="$2" '
      { off[NR] = $1; file = $2; changed += $3 }
      !($1 <= (precision == "tf32" ? 0.25 : $2 == "37.png" ? 0.106 : 0.002)) || $1 ~ /nan/ { missed = missed sprintf("; %s misses with %.2g", $2, $1) }
      END {
        median = (off[int((NR + 1) / 2)] + off[int(NR / 2) + 1]) / 2
        printf "%s: %d stimuli; ξ is off by %.2g at the median and %.2g at most (%s); %d choices differ%s\n", name, NR, median, off[NR], file, changed, missed
        exit NR == 0 || missed || changed || median > 0.02
      }'
}

# From scratch. The last stage that ends at 48 px counts.
learning() {
  limited 230 xilab train grouping --device cuda --out "$work/grouping" 2>&1 | tee "$work/learning" >&2
  awk '/^Stage .* stimuli at/ { at48 = / at 48 px/ } at48 && /^Stage .*% correct/ { line = $0; correct = $5 + 0 }
    END { print line ? line " at 48 px (target 90%)" : "no stage at 48 px ended"; exit correct <= 90 }' "$work/learning"
}

# PyTorch keeps its default, which is TF32 for convolutions.
speed() {
  local job precision ours theirs status=0
  for job in infer train; do
    theirs="$(limited 100 "${PYTHON:-python3}" hgru_torch.py $job --batch 128 --device cuda | tee "$work/line" | awk '/^fastest/ { print $2 }')" || return
    cat "$work/line" >&2
    for precision in float32 tf32; do
      ours="$(limited 60 xilab bench $job --batch 128 --device cuda --precision $precision | awk '{ print $NF }')" &&
        awk -v name="$job in $precision" -v ours="$ours" -v theirs="$theirs" 'BEGIN {
          printf "%s: %.3g ms a stimulus, and PyTorch %.3g: %.1f times as fast (target 3)\n", name, 1000 * ours, 1000 * theirs, theirs / ours
          exit theirs < 3 * ours }' || status=1
    done
  done
  return $status
}

# Training at the paper's size, stimuli and start-up included. The first, short run compiles the kernels.
pace() { measure_pace float32 && measure_pace tf32; }

measure_pace() {
  local precision=$1 count=19200 start status
  paper() { limited 60 xilab train grouping-full --device cuda --precision "$precision" --out "$work/full" --set=train.{count="$1",epochs=1,evaluations=1,validation=128} >&2; }
  paper 256 || return
  nvidia-smi --query-gpu=utilization.gpu --format=csv,noheader,nounits --loop-ms=200 >"$work/busy" &
  start=$EPOCHREALTIME
  paper $count
  status=$?
  kill $!
  ((status == 0)) && awk -v precision="$precision" -v count=$count -v from="${start/,/.}" -v to="${EPOCHREALTIME/,/.}" '{ busy += $1 } END {
    rate = count / (to - from)
    printf "%s: %.0f stimuli a second, with the GPU %.0f%% busy; grouping-full would take %.1f hours (aim 2)\n", precision, rate, busy / NR, 25 * 340000 / rate / 3600 }' "$work/busy"
}

# limited runs a command for at most so many seconds, and never past the eighth minute of the whole.
limited() {
  local left=$((470 - SECONDS))
  ((left > 0)) || { echo "out of time" >&2; return 1; }
  timeout -k 5 $(($1 < left ? $1 : left)) "${@:2}"
}

step() {
  local started=$SECONDS findings verdict=PASS
  findings="$("$1" 2>"$work/$1.log")" || verdict=FAIL
  [[ $verdict == PASS ]] || findings+=$'\n'"$(tail -n 5 "$work/$1.log")"
  printf '%s %s (%d s)\n%s\n' $verdict "$1" $((SECONDS - started)) "$(sed '/^$/d; s/^/    /' <<<"$findings")" | tee -a "$logs/summary.txt"
}

together=(kernels fixtures sanitizer xi learning) alone=(doctor pace speed) # those that time something have the GPU to themselves
selected=" ${*:-${together[*]} ${alone[*]}} "
for name in $selected; do
  [[ " ${together[*]} ${alone[*]} " == *" $name "* ]] || { echo "unknown step $name; the steps are ${together[*]} ${alone[*]}" >&2; exit 2; }
done
: >"$logs/summary.txt"
for name in "${together[@]}"; do [[ $selected != *" $name "* ]] || step "$name" & done
wait
for name in "${alone[@]}"; do [[ $selected != *" $name "* ]] || step "$name"; done
tail -v -n +1 "$work"/*.log >"$logs/details.txt"
! grep -q ^FAIL "$logs/summary.txt"
