# shellcheck shell=bash disable=SC2034,SC2154
# What scripts/libraries gives to avx2cuda for each library. The libraries are Debian's packages.

all_libraries=(VOLK cglm glm hnswlib Highway)

# describe_library LIBRARY SCRATCH_DIR sets `source`, `choice` (its --function options), `counted`
# and `timed` (jq conditions on a scanned function), `options` and the compiler's `flags`.
describe_library() {
  counted=true timed=false options=() flags=(-mavx2 -mfma)
  case $1 in
    VOLK)
      source=$2/volk.c
      (cd /usr/include && printf '#include <%s>\n' float.h volk/volk.h volk/volk_[0-9]*.h) >"$source"
      choice=(--function 'volk_*')
      # Not the plain C versions, the helpers or the `puppet` wrappers of VOLK's own tests.
      counted='.name | test("^volk_[0-9].*_(s?sse|avx|spiral)") and (contains("puppet") | not)'
      # Maps. The rest could take minutes: an index in a float is parallel only while it is exact.
      timed='.status == "parallel" and all(.diagnostics[]; .severity != "warning") and
        (.name | test("index_m|polar|dot_prod|accumulator|stddev|noise_floor|sum_of") | not)'
      flags+=(-DLV_HAVE_{GENERIC,SSE,SSE2,SSE3,SSSE3,SSE4_1,SSE4_2,AVX,AVX2,FMA,64})
      ;;
    cglm) source=$root/tests/libraries/cglm_loops.c choice=(--function 'cglm_*') ;;
    glm) source=$root/tests/libraries/glm_loops.cpp choice=(--function 'glm_*s') ;;
    hnswlib) source=$root/tests/libraries/hnswlib_loops.cpp choice=(--function 'hnswlib_*') ;;
    Highway)
      source=$root/samples/all_highway.cpp choice=(--function '*_highway')
      options=(--reassociate)
      flags=(-march=haswell -maes -DNDEBUG)
      ;;
  esac
}

# Filters a library's function names down to those that CI verifies. Of VOLK, that is every 24th,
# and those that must keep their order, convert a NaN as x86 does or change method in their tail.
spread_of() {
  if [[ $1 != VOLK ]]; then
    cat
  else
    awk 'NR % 24 == 0 || /(dot_prod_16ic|rotator_32fc|binary_slicer_32i|invsqrt_32f)_a_avx2?$/'
  fi
}
