.PHONY: help test lint registry example installs bench sweep compare

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

test: ## Run the tests, every scenario among them; needs only Rust
	cargo test --workspace --locked

lint: ## rustfmt, clippy and rustdoc, with warnings denied
	cargo fmt --all --check
	cargo fmt --manifest-path examples/bank/Cargo.toml --check
	cargo fmt --manifest-path examples/registry/Cargo.toml --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --package quorumlab-sim --no-deps --locked

# QUICK=1 leaves unoptimised what no run spends its time in, and only type-checks `single-threaded`.
# It also keeps the bank's assertions to openraft's, so that in one target folder it shares the rest.
package := --config profile.dev.package.
unoptimised := $(if $(QUICK),$(foreach it,health report search study web,$(package)quorumlab-$(it).opt-level=0))
shared := $(if $(QUICK),$(package)'"*"'.debug-assertions=false \
  $(foreach it,openraft quorum-set validit,$(package)$(it).debug-assertions=true))

registry: ## Lint and test the registry, an application on real files
	cd examples/registry && cargo clippy --all-targets --locked -- -D warnings
	cd examples/registry && cargo test --lib --locked $(unoptimised) $(REGISTRY_FLAGS)

example: registry ## The same, and the bank with and without openraft's single-threaded
	cd examples/bank && cargo clippy --all-targets --locked -- -D warnings
	cd examples/bank && cargo test --locked $(unoptimised) $(shared)
	cd examples/bank && cargo $(if $(QUICK),check --all-targets,test) --locked --features single-threaded

installs: ## Install the last commit from git and from packages, with and without --locked
	for from in git packages; do .ci/install $$from --locked && .ci/install $$from || exit; done

bench: ## Measure speed and memory against their targets; QUICK=1 leaves out the longest runs
	cargo bench --bench speed --locked -- $(if $(QUICK),quick)

sweep: ## Run every scenario on 200 seeds
	cargo run --release --locked -- run scenarios --seeds 200

compare: ## Run everything on real etcd too; exits 1 at the differences that docs/fidelity.md lists
	cargo run --release --locked -- compare tests/fidelity --seeds 100 --sim-seeds 200 --jobs 6
	cargo run --release --locked -- compare scenarios --sim-seeds 5 --jobs 6
