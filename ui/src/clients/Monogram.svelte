<script lang="ts">
  let { name }: { name: string } = $props();
  const [first = [], second] = $derived(name.split(" ").map((word) => [...word]));
  const letters = $derived(`${first[0] ?? ""}${second?.[0]?.toUpperCase() ?? first[1] ?? ""}`);
</script>

<span class="well small" aria-hidden="true">{letters}</span>

<style>
  span {
    display: grid;
    flex: none;
    width: 32px;
    height: 32px;
    background: var(--raised);
    box-shadow: var(--shadow-small);
    color: var(--ink-soft);
    font-weight: 600;
    place-items: center;
  }
</style>
