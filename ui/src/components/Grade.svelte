<!-- A server's grade. -->
<script lang="ts">
  import type { Letter } from "../api/generated";
  import { GRADES } from "./tones";

  let { letter, large = false }: { letter: Letter; large?: boolean } = $props();
  const label = $derived(`Grade ${letter}`);
</script>

<span role="img" aria-label={label} title={label} class={{ large }} data-tone={GRADES[letter]}>
  {letter}
</span>

<style>
  span {
    display: inline-grid;
    flex: none;
    width: 24px;
    height: 24px;
    border-radius: 6px;
    background: var(--wash);
    color: var(--tone);
    font-weight: 700;
    place-items: center;
  }

  .large {
    width: 44px;
    height: 44px;
    border-radius: var(--radius-large);
    font-size: 22px;
  }
</style>
