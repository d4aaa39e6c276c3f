#!/usr/bin/env bats
# shellcheck disable=SC2016  # Backquotes are Markdown's, and variables are for the ranks' shells.
load helpers

setup_file() { build_program app; }

setup() {
    start_afresh
    source=$(realpath "$BATS_TEST_DIRNAME/../..")
    docs=$source/docs
    # What the pages take for granted.
    mkdir in
    for name in app a.out solver reader in/reader; do cp "$BATS_FILE_TMPDIR/app" "$name"; done
    cp "$BATS_TEST_DIRNAME/programs/app.c" .
    ln -s "$source/examples" .
    run_page=(python3 -B "$BATS_TEST_DIRNAME/run_page.py")
}

# quoted_in PAGE...: what stands between backquotes.
quoted_in() { (cd "$docs" && grep -ho '`[^`]*`' "$@" | tr -d '`' | sort -u); }

@test "the reference of parameters is current; ./dev reference rewrites it" {
    diff "$docs/parameter-reference.md" <(TESSERA_MCA_btl=self tessera_info --reference)
}

@test "the commands for running jobs work" {
    run -0 "${run_page[@]}" "$docs/running.md"
    says '^8 ranks of Tessera'
}

@test "the commands for compiling, for parameters and for programs from other MPIs work" {
    for page in compiling parameters moving drop-in; do
        run -0 "${run_page[@]}" "$docs/$page.md"
        says '4 ranks of Tessera'
    done
}

@test "the commands for writing a plugin build one that runs" {
    run -0 "${run_page[@]}" "$docs/plugins.md"
    says 'coll:.* example'
}

@test "the commands for clusters work over ssh and in a Slurm allocation" {
    run -0 "$source/tests/cluster/cluster" --slurm 2 "${run_page[@]}" "$docs/clusters.md"
    [[ $(grep -c '^8 ranks of Tessera' <<<"$output") == 2 ]]
}

@test "ranks run where the table of placements says" {
    mapfile -t rows < <(grep -E '^\| `-n .*` \| [ab ]+ \|' "$docs/clusters.md")
    ((${#rows[@]} > 0))
    # An agent that runs the daemon here, and tells it which host it stands for.
    printf '#!/bin/sh\nexport PRETENDED_HOST=$1\nshift\nexec sh -c "$*"\n' >agent
    chmod +x agent
    for row in "${rows[@]}"; do
        IFS='|' read -r _ options expected _ <<<"${row//\`/}"
        # shellcheck disable=SC2086  # Several options.
        run -0 "$source/tests/cluster/isolated" mpiexec --mca plm_ssh_agent "$PWD/agent" --host a:3,b:3 $options \
            sh -c 'echo $PMI_RANK $PRETENDED_HOST'
        [[ " $(sort -n <<<"$output" | cut -d' ' -f2 | xargs) " == "$expected" ]] || show_failure "$row"
    done
}

@test "the parameters that the pages name exist" {
    tessera_info --all --parsable | cut -d: -f5 >known
    quoted_in running.md clusters.md limits.md architecture.md moving.md |
        grep -oP '^(mpi|btl|coll|bcol|pmi|plm|mca)_[a-z_]*[a-z](?==|$)' >named
    # The first is a value of an info key.
    run -1 grep -vxF -e mpi_shared_memory -f known named
}

@test "mpiexec knows the options that the pages name" {
    flags=$(quoted_in running.md clusters.md | grep -oP '^--?[a-zA-Z][a-z-]*')
    for flag in $flags; do
        run mpiexec "$flag"
        never_says 'unknown option'
    done
}

@test "the files and the functions that the pages name exist" {
    paths=$(quoted_in architecture.md plugins.md limits.md |
        grep -E '^(include|core|frameworks|engine|instance|bindings|tools|components|examples|tests)/[^<]*$')
    for path in $paths; do ls -d "$source/$path"; done
    names=$(quoted_in architecture.md limits.md running.md moving.md | grep -Ex 'MPI_[A-Z][a-z][a-z_]+')
    for name in $names; do grep -rqw "$name" "$PREFIX/include" || show_failure "no $name"; done
}

@test "every link between the pages leads to a file, and to a heading in it" {
    for page in "$source/README.md" "$docs"/*.md; do
        while IFS='#' read -r file heading; do
            target=${page%/*}/${file:-${page##*/}}
            [[ -e $target ]] || show_failure "$page: no $file"
            [[ -z $heading ]] || sed -n 's/^#\+ //p' "$target" | tr -cd '[:alnum:] _\n-' | tr 'A-Z ' 'a-z-' |
                grep -qx -- "$heading" || show_failure "$page: no $file#$heading"
        done < <(grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))' "$page")
    done
}
