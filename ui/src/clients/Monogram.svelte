<script lang="ts">
  let { name }: { name: string } = $props();
  const letters = $derived(
    name
      .split(/[ -]/, 2)
      .map((word) => [...word][0])
      .join("")
      .toUpperCase(),
  );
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
