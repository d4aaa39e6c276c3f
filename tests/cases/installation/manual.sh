#!/bin/bash
# The manual's commands work, and what it names exists.
# seconds: 280
# shellcheck source=../_helpers.sh disable=SC2016  # Backquotes are Markdown's; ranks expand the variables.
. "$CASES/_helpers.sh"
build "$HERE/_app.c" app
docs=$SOURCE/docs
installed=$PREFIX/share/doc/tessera
run_page=(python3 -B "$HERE/_run_page.py")

# What the pages take for granted.
setup() {
    mkdir in
    for name in app a.out solver reader in/reader; do cp "$COMMON/app" "$name"; done
    cp "$HERE/_app.c" app.c
    ln -s "$SOURCE/examples" .
}

# quoted_in PAGE...: what stands between backquotes.
quoted_in() { (cd "$docs" && grep -ho '`[^`]*`' "$@" | tr -d '`' | sort -u); }

test_the_reference_of_parameters_is_current_dev_reference_rewrites_it() {
    diff "$docs/parameter-reference.md" <(TESSERA_MCA_btl=self tessera_info --reference)
}

test_the_commands_for_running_jobs_work() {
    works "${run_page[@]}" "$docs/running.md"
    says '^8 ranks of Tessera'
}

test_the_commands_for_compiling_for_parameters_and_for_programs_from_other_mpis_work() {
    for page in compiling parameters moving drop-in; do
        works "${run_page[@]}" "$docs/$page.md"
        says '4 ranks of (Open MPI v.*, package: )?Tessera'
    done
}

test_the_commands_for_writing_a_plugin_build_one_that_runs() {
    works "${run_page[@]}" "$docs/plugins.md"
    says 'coll:.* example'
}

test_each_snippet_for_plugin_authors_compiles() {
    awk '/^```cpp$/ { file = "snippet" ++count ".cpp"; next } /^```$/ { file = "" } file { print >file }' "$docs/plugins.md"
    for snippet in snippet*.cpp; do
        works g++ -std=c++20 -Wall -Wextra -Werror -fsyntax-only -I"$PREFIX/include" "$snippet"
    done
}

test_the_commands_for_clusters_work_over_ssh_and_in_a_slurm_allocation() {
    works "$SOURCE/tests/cluster/cluster" --slurm 2 "${run_page[@]}" "$docs/clusters.md"
    says_times 2 '^8 ranks of Tessera'
}

test_ranks_run_where_the_table_of_placements_says() {
    mapfile -t rows < <(grep -E '^\| `-n .*` \| [ab ]+ \|' "$docs/clusters.md")
    ((${#rows[@]} > 0))
    # An agent that runs the daemon here, and tells it which host it stands for.
    printf '#!/bin/sh\nexport PRETENDED_HOST=$1\nshift\nexec sh -c "$*"\n' >agent
    chmod +x agent
    for row in "${rows[@]}"; do
        IFS='|' read -r _ options expected _ <<<"${row//\`/}"
        # shellcheck disable=SC2086  # Several options.
        works "$SOURCE/tests/cluster/isolated" mpiexec --mca plm_ssh_agent "$PWD/agent" --host a:3,b:3 $options \
            sh -c 'echo $PMI_RANK $PRETENDED_HOST'
        [[ " $(sort -n log | cut -d' ' -f2 | xargs) " == "$expected" ]] || fail "$row"
    done
}

test_the_parameters_that_the_pages_name_exist() {
    tessera_info --all --parsable | cut -d: -f5 >known
    quoted_in running.md clusters.md limits.md architecture.md moving.md |
        grep -oP '^(mpi|btl|coll|bcol|pmi|plm|mca)_[a-z_]*[a-z](?==|$)' >named
    # These are a value of an info key, a function of the SDK, and Open MPI's name for plm_environment.
    ends_with 1 grep -vxF -e mpi_shared_memory -e btl_table -e mca_base_env_list -f known named
}

test_mpiexec_knows_the_options_that_the_pages_name() {
    flags=$(quoted_in running.md clusters.md | grep -oP '^--?[a-zA-Z][a-z-]*')
    for flag in $flags; do
        attempt mpiexec "$flag"
        never_says 'unknown option'
    done
}

test_the_files_and_the_functions_that_the_pages_name_exist() {
    paths=$(quoted_in architecture.md plugins.md limits.md |
        grep -E '^(include|sdk|core|frameworks|runtime|engine|instance|bindings|tools|components|examples|tests)/[^<]*$')
    for path in $paths; do ls -d "$SOURCE/$path"; done
    names=$(quoted_in architecture.md limits.md running.md moving.md | grep -Ex 'MPI_[A-Z][a-z][a-z_]+')
    for name in $names; do grep -rqw "$name" "$PREFIX/include" || fail "no $name"; done
}

test_the_tutorial_works_and_shows_its_programs_as_they_are() {
    works "${run_page[@]}" "$docs/tutorial.md"
    says '^There are 412849 primes below 6000000$'
    says "x $(grep -o 'MPI_Allreduce in main (primes.c:[0-9]*)' "$docs/tutorial.md" | tr '()' ..)"
    [[ -s primes.html ]]
    awk '/^```/ { inside = /^```c$/; next } inside && NF { $1 = $1; print }' "$docs/tutorial.md" >shown
    awk '{ $1 = $1; print }' examples/tutorial/*.c >sources
    all_are_in shown sources
}

# links_in PAGE: the targets of its links, except those on the web.
links_in() { grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))' "$1"; }

# no_dead_link_within FOLDER PAGE...: each link leads to a file in the folder, and to a heading in that file.
no_dead_link_within() {
    for page in "${@:2}"; do
        while IFS='#' read -r file heading; do
            target=${page%/*}/${file:-${page##*/}}
            [[ $(realpath -e "$target") == "$1"/* ]] || fail "$page: no $file"
            [[ -z $heading ]] || sed -n 's/^#\+ //p' "$target" | tr -cd '[:alnum:] _\n-' | tr 'A-Z ' 'a-z-' |
                grep -qx -- "$heading" || fail "$page: no $file#$heading"
        done < <(links_in "$page")
    done
}

test_every_link_between_the_pages_leads_to_a_file_and_to_a_heading_in_it() {
    no_dead_link_within "$SOURCE" "$SOURCE"/{README,CHANGELOG}.md "$docs"/*.md
}

test_the_installed_manual_has_no_dead_link() {
    no_dead_link_within "$installed" "$installed"/*.md
}

test_the_installed_index_leads_to_every_page_and_every_example() {
    links_in "$installed/index.md" >listed
    for path in "$docs"/*.md examples/*/; do
        name=${path#"$docs"/}
        grep -qxF "${name%/}" listed || fail "the README's section \"Manual\", which becomes the index, lacks $name"
    done
    diff -r --exclude=build examples/ "$installed/examples"
}
