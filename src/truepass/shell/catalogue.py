"""The names of well-known programs and tasks, by purpose. `programs` looks them up."""

from truepass.shell.purpose import Purpose

# `NAME:WORD` is a subcommand, which overrules the entry for `NAME`.
PROGRAMS = {
    Purpose.TEST: """
        pytest py.test unittest doctest nose2 nosetests tox nox ward behave trial jest vitest mocha ava tap tape jasmine
        karma cypress playwright:test rspec cucumber cucumber-js phpunit pest paratest behat ctest bats prove busted
        gotestsum ginkgo go:test cargo:test cargo:t cargo:nextest cargo:bench cargo:tarpaulin cargo:llvm-cov dotnet:test
        swift:test mix:test dart:test flutter:test zig:test zig:build:test bazel:test rails:test rails:spec ng:test
        xcodebuild:test stack:test cabal:test lein:test meson:test forge:test hardhat:test react-scripts:test hatch:test
        terraform:test helm:test c8 nyc truepass:verify Invoke-Pester
    """,
    Purpose.TASK: "pre-commit:run lefthook:run act truepass:run",
    Purpose.RUN: """
        go:run cargo:run cargo:r dotnet:run swift:run mix:run dart:run flutter:run zig:run bazel:run docker:run
        docker:compose:run docker-compose:run podman:run next:dev next:start vite:dev vite:preview rails stack:run
        wrangler:dev prisma:migrate prisma:db supabase:db
        cabal:run terraform:plan terraform:apply ansible-playbook
    """,
    Purpose.REQUEST: """
        aws:lambda:invoke aws:logs wrangler:tail vercel:logs fly:logs heroku:logs prisma:db:execute tmux:capture-pane
        curl wget http https xh httpie grpcurl websocat wscat nc ncat hurl newman k6 ab hey wrk psql mysql mariadb
        sqlite3 duckdb mongosh mongo redis-cli clickhouse clickhouse-client sqlcmd cqlsh ssh playwright playwright-cli
        agent-browser chromium chrome google-chrome lighthouse journalctl docker:logs docker:compose:logs
        docker-compose:logs kubectl:logs pm2:logs adb:logcat adb:shell gh:run:watch gh:run:view gh:pr:checks
        truepass:look truepass:mockup
    """,
    Purpose.BUILD: """
        go:build go:install go:generate cargo:build cargo:b cargo:doc dotnet:build dotnet:publish dotnet:pack
        swift:build mix:compile flutter:build zig:build bazel:build docker:build docker:buildx docker:compose:build
        docker-compose:build podman:build gcc g++ cc c++ clang clang++ rustc javac kotlinc scalac swiftc ghc cmake ninja
        meson msbuild xcodebuild webpack rollup esbuild parcel tsup swc babel vite next nuxt astro ng build hugo jekyll
        mkdocs prisma:generate expo:export sphinx-build protoc goreleaser stack cabal
        uv:build poetry:build hatch:build wasm-pack react-scripts
    """,
    Purpose.LINT: """
        ruff flake8 pylint mypy pyright basedpyright pyflakes pycodestyle ty pyre bandit lint-imports py_compile
        compileall json.tool eslint tsc tsgo vue-tsc svelte-check biome oxlint stylelint knip next:lint ng:lint go:vet
        golangci-lint staticcheck revive govulncheck gosec cargo:check cargo:c cargo:clippy cargo:audit cargo:deny
        rubocop standardrb phpstan psalm phpcs shellcheck hadolint yamllint actionlint markdownlint markdownlint-cli2
        xmllint jsonlint ktlint detekt swiftlint clang-tidy cppcheck dart:analyze flutter:analyze mix:credo semgrep
        terraform:validate helm:lint helm:template nginx codespell vale truepass:lint docker:compose:config
    """,
    Purpose.FORMAT: """
        black isort autopep8 yapf ruff:format prettier biome:format dprint oxfmt gofmt gofumpt goimports go:fmt rustfmt
        cargo:fmt clang-format shfmt stylua dotnet:format mix:format dart:format terraform:fmt swiftformat taplo
    """,
    Purpose.READ: """
        ls ll tree find fd stat file test [ [[ cat bat head tail less more nl wc grep egrep fgrep rg ag ack ast-grep sg
        sed awk gawk cut sort uniq tr column paste comm join diff cmp jq yq xxd od hexdump strings base64 md5sum md5
        shasum sha1sum sha256sum du df which whereis type command readlink realpath basename dirname pwd printenv env
        whoami id uname hostname date ps pgrep top lsof ss netstat free uptime tac rev fold man crontab nm ldd otool
        objdump cloc tokei git gh glab hg svn jj go docker docker-compose podman kubectl helm systemctl launchctl pm2
        aws gcloud az vercel netlify heroku fly flyctl wrangler supabase firebase prisma tmux screen
        terraform cargo dotnet truepass zcat jobs bc expr doppler op
    """,
    Purpose.CHORE: """
        cp mv rm rmdir mkdir touch ln chmod chown tee patch apply_patch install rsync scp tar zip unzip gzip gunzip dd
        truncate mktemp kill pkill killall open xdg-open code pbcopy trash pip uv poetry pipenv pdm conda mamba venv
        virtualenv apt apt-get dpkg brew yum dnf apk gem bundle rustup nvm pyenv asdf corepack pre-commit go:mod go:get
        playwright:install cypress:install service supervisorctl git:rebase git:merge git:pull git:checkout git:switch
        git:cherry-pick diskutil mount umount defaults xattr codesign ssh-add ssh-keygen gpg changeset
        wrangler:deploy vercel:deploy fly:deploy firebase:deploy docker:start docker:restart docker:compose:up
        docker:compose:start docker:compose:restart docker-compose:up docker-compose:start docker-compose:restart
        podman:start systemctl:start systemctl:restart supabase:start
    """,
    Purpose.NOTHING: """
        echo printf true false : cd pushd popd sleep wait exit return export unset set source . alias read local declare
        trap shift break continue clear yes seq ulimit umask shopt disown hash
    """,
}

# Words in the name of a task or a script. Where a name holds several, the purpose listed first wins.
TASK_WORDS = {
    Purpose.TEST: "test tests t spec specs e2e unit integration pytest jest vitest coverage cov smoke rspec runtests",
    Purpose.LINT: "lint linter eslint typecheck type types tsc vet clippy mypy ruff checkstyle analyze biome knip",
    Purpose.FORMAT: "fmt format prettier spotless",
    Purpose.BUILD: "build compile bundle assemble package dist generate codegen gen docs jar classes",
    Purpose.TASK: "check checks ci verify validate precommit all qa",
    Purpose.RUN: "start dev serve run preview demo bench benchmark migrate",
    Purpose.CHORE: "install clean setup deps tidy release publish deploy version changeset help trust",
}

PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun", "deno", "composer"})
TASK_RUNNERS = PACKAGE_MANAGERS | {
    *("make", "gmake", "just", "task", "mise", "rake", "turbo", "nx", "lerna", "mage", "invoke", "poe"),
    *("mvn", "mvnw", "gradle", "gradlew", "sbt", "ant"),
}
# A package manager's own subcommands. Any other word after `npm` or `yarn` names a task or a program.
PACKAGE_CHORES = """
    install i ci add remove rm uninstall update upgrade link unlink init create publish pack version view info ls list
    outdated audit why config cache pm dedupe prune require
"""
INTERPRETERS = frozenset(
    {"python", "pypy", "py", "coverage", "node", "bun", "deno", "tsx", "ts-node", "ruby", "perl", "php", "lua"}
    | {"sh", "bash", "zsh", "dash"}
)
# These start the product, or the runtime that it is written for.
LAUNCHERS = frozenset(
    {"java", "uvicorn", "gunicorn", "flask", "fastapi", "django-admin", "celery", "streamlit", "electron", "tauri"}
    | {"godot", "love", "Rscript", "julia", "elixir", "iex", "pwsh", "osascript", "xcrun", "maestro", "detox", "nvim"}
    | {"vite-node", "nodemon", "wasmtime", "qemu-system-x86_64", "expect", "mono", "racket", "luajit", "emacs"}
)
# The flag with which an interpreter only checks a file's syntax.
FRAMEWORK_PROGRAMS = frozenset({"manage.py", "django-admin", "artisan", "rails"})
FRAMEWORK_TASKS = {
    Purpose.BUILD: "collectstatic compilemessages assets optimize",
    Purpose.LINT: "check zeitwerk",
    Purpose.READ: "help diffsettings findstatic show_urls routes route about notes list",
    Purpose.CHORE: """
        createsuperuser changepassword startapp makemessages clearsessions generate g destroy credentials log tmp
        make config cache view key storage vendor
        """,
}
"""The frameworks' own tasks that run none of a project's logic, by the name before any colon."""
SYNTAX_CHECKS = {"node": "--check", "ruby": "-c", "perl": "-c", "php": "-l", "sh": "-n", "bash": "-n", "zsh": "-n"}
# Options whose value is the next word, which is therefore no subcommand or task.
VALUED_OPTIONS = """
    -C --cwd --prefix --dir --directory --filter -F --workspace --file --project --manifest-path --config -pl -W -X
    --require --import --loader --env-file --git-dir --repo -R --namespace --context
"""
