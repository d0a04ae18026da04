<!-- Signs in to a remote server in the browser, or out of it. The tokens stay with the gateway. -->
<script lang="ts">
  import { untrack } from "svelte";
  import { Action } from "../api/action.svelte";
  import type { Server } from "../api/generated";
  import { Live } from "../api/live.svelte";
  import { call, openUrl } from "../api/shell";
  import Button from "../components/Button.svelte";
  import Checkbox from "../components/Checkbox.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import Dialog from "../components/Dialog.svelte";
  import Field from "../components/Field.svelte";
  import { toast } from "../components/toast.svelte";

  const NO_APP = { id: "", secret: "", port: "", scopes: "", localhost: false };

  let { server: given, onclose }: { server: Server; onclose: () => void } = $props();
  const { name: server, needs_login } = untrack(() => given);
  let app = $state({ ...NO_APP });
  let registered = $state(false);
  let page = $state<string>();
  const [entering, leaving] = [new Action(), new Action()];
  const auth = new Live([], async () => (await call("record.get", { server })).auth);
  // A server that asks for OAuth has that method before anyone has signed in.
  const signedIn = $derived(auth.value?.method === "oauth" && !needs_login);
  const host = $derived(app.localhost ? "localhost" : "127.0.0.1");
  const failure = $derived(entering.failure ?? leaving.failure);

  async function signIn(signal: AbortSignal) {
    if (!registered) app = { ...NO_APP };
    const port = app.port.trim();
    if (port && !(/^[1-9]\d*$/.test(port) && Number(port) <= 65535)) {
      throw new Error("The port must be a number from 1 to 65535.");
    }
    const { url } = await call("servers.login", {
      server,
      client_id: app.id.trim() || null,
      client_secret: app.secret.trim() || null,
      // Absent stands for the host that was given last time.
      ...(app.id.trim() && { callback_host: host }),
      callback_port: port ? Number(port) : null,
      scopes: app.scopes.split(/[\s,]+/).filter(Boolean),
      open_browser: false,
    });
    if (signal.aborted) return call("servers.cancel", { server });
    page = url;
    openUrl(url).catch(toast.fail);
    const notes = await call("servers.await_login", { server }).finally(() => (page = undefined));
    // A Cancel that came too late gets this message too.
    toast.show({ text: [`Signed in to ${server}.`, ...notes].join(" ") });
    if (!signal.aborted) onclose();
  }

  function stop() {
    entering.cancel();
    call("servers.cancel", { server }).catch(toast.fail);
  }

  async function signOut() {
    await call("servers.logout", { server });
    toast.show({ text: `Signed out of ${server}.` });
    onclose();
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    void entering.run(signIn);
  }
</script>

<Dialog
  title={signedIn ? `Signed in to ${server}` : `Sign in to ${server}`}
  text="You sign in with your browser. Toolbooth keeps the tokens, and no client sees them."
  width={520}
  {failure}
  stop={entering.busy ? stop : undefined}
  {onclose}
>
  {#if page}
    <p role="status">Finish in your browser. If none opened, go to this address:</p>
    <div class="row">
      <input class="code" aria-label="Sign-in address" readonly value={page} />
      <CopyButton what="the address" text={page} />
    </div>
  {/if}
  <form id="sign-in" hidden={!!page} autocomplete="off" autocapitalize="off" spellcheck="false" onsubmit={submit}>
    <Checkbox label="Use an app that I registered with this service" bind:checked={registered} />
    {#if registered}
      <div class="fields">
        <Field label="Client ID"><input name="id" class="code" bind:value={app.id} /></Field>
        <Field label="Secret" hint="Optional"><input name="secret" type="password" bind:value={app.secret} /></Field>
        <Field label="Redirect port" hint="Optional">
          <input name="port" inputmode="numeric" bind:value={app.port} />
        </Field>
        <Field label="Scopes" hint="Optional"><input name="scopes" class="code" bind:value={app.scopes} /></Field>
      </div>
      <Checkbox label="It was registered with localhost" bind:checked={app.localhost} />
      <p class="faint small">Its redirect URL is <code>http://{host}:{app.port.trim() || "PORT"}/callback</code></p>
    {/if}
  </form>
  {#snippet action()}
    {#if signedIn && !entering.busy}
      <Button busy={leaving.busy} onclick={() => leaving.run(signOut)}>Sign out</Button>
    {/if}
    <Button kind="primary" type="submit" form="sign-in" busy={entering.busy}>{page ? "Waiting…" : "Sign in"}</Button>
  {/snippet}
</Dialog>

<style>
  .row {
    display: flex;
    gap: 8px;
  }

  .fields {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 12px;
    margin: 12px 0 8px;
  }
</style>
