{# The order of elements is fixed by the DrawingML schema; PowerPoint refuses any other. #}
{% macro fill(colour, opacity=1) %}{{ palette.fill(colour, opacity)|safe }}{% endmacro %}

{% macro stroke(colour, points=0.75) %}
<a:ln w="{{ (12700 * points)|int }}">{{ fill(colour if points else "") }}</a:ln>
{% endmacro %}

{% macro font(tag, colour) %}
<a:{{ tag }} sz="{{ palette.hundredths(chart.size) }}" b="0">{{ fill(colour) }}</a:{{ tag }}>
{% endmacro %}

{% macro text_style(colour) %}
<c:txPr><a:bodyPr/><a:p><a:pPr>{{ font("defRPr", colour) }}</a:pPr></a:p></c:txPr>
{% endmacro %}

{% macro rich(lines, colour, wrap="square") %}
<c:tx><c:rich><a:bodyPr wrap="{{ wrap }}"/>
  {% for line in lines %}<a:p><a:r>{{ font("rPr", colour) }}<a:t>{{ line }}</a:t></a:r></a:p>{% endfor %}
</c:rich></c:tx>
{% endmacro %}

{% macro title(text, colour=look.MUTED) %}
{% if text %}<c:title>{{ rich([text], colour) }}<c:overlay val="0"/></c:title>{% endif %}
{% endmacro %}

{% macro data(range, kind="num") %}
<c:{{ kind }}Ref>
  <c:f>Sheet1!${{ range.letter }}$2:${{ range.letter }}${{ chart.rows + 1 }}</c:f>
  <c:{{ kind }}Cache>
    {% if kind == "num" %}<c:formatCode>General</c:formatCode>{% endif %}
    <c:ptCount val="{{ chart.rows }}"/>
    {% for index, value in range.known %}<c:pt idx="{{ index }}"><c:v>{{ value }}</c:v></c:pt>{% endfor %}
  </c:{{ kind }}Cache>
</c:{{ kind }}Ref>
{% endmacro %}

{% macro shows(value) %}
<c:showLegendKey val="0"/><c:showVal val="{{ value }}"/><c:showCatName val="0"/><c:showSerName val="0"/><c:showPercent val="0"/><c:showBubbleSize val="0"/>
{% endmacro %}

{% macro tags(trace) %}
<c:dLbls>
  {% for tag in trace.tags %}
  <c:dLbl>
    <c:idx val="{{ tag.index }}"/>
    {{ rich(tag.lines, tag.colour, "none") }}
    <c:dLblPos val="{{ tag.position }}"/>{{ shows(1) }}
  </c:dLbl>
  {% endfor %}
  <c:txPr><a:bodyPr wrap="none"/><a:p><a:pPr>{{ font("defRPr", look.INK) }}</a:pPr></a:p></c:txPr>
  {{ shows(0) }}
</c:dLbls>
{% endmacro %}

{% macro series(index, trace) %}
<c:ser>
  <c:idx val="{{ index }}"/><c:order val="{{ index }}"/>
  <c:tx><c:strRef>
    <c:f>Sheet1!${{ trace.values.letter }}$1</c:f>
    <c:strCache><c:ptCount val="1"/><c:pt idx="0"><c:v>{{ trace.values.header }}</c:v></c:pt></c:strCache>
  </c:strRef></c:tx>
  {% if chart.kind == "bar" %}
  <c:spPr>{{ fill(trace.colour) }}{{ stroke("") }}</c:spPr><c:invertIfNegative val="0"/>
  {% for colour in trace.fills %}
  {% if colour != trace.colour %}<c:dPt><c:idx val="{{ loop.index0 }}"/><c:invertIfNegative val="0"/><c:spPr>{{ fill(colour) }}</c:spPr></c:dPt>{% endif %}
  {% endfor %}
  {% else %}
  <c:spPr>{{ "" if trace.line else fill(trace.colour) }}{{ stroke(trace.colour, trace.line) }}</c:spPr>
  <c:marker>
    {% if trace.marker %}
    <c:symbol val="circle"/><c:size val="{{ trace.marker }}"/>
    <c:spPr>{{ fill(trace.colour, 0.5 if trace.marker < 4 else 1) }}{{ stroke("") }}</c:spPr>
    {% else %}
    <c:symbol val="none"/>
    {% endif %}
  </c:marker>
  {% endif %}
  {% if trace.tags %}{{ tags(trace) }}{% endif %}
  {% if trace.errors %}
  <c:errBars>
    {% if chart.kind != "bar" %}<c:errDir val="y"/>{% endif %}
    <c:errBarType val="both"/><c:errValType val="cust"/><c:noEndCap val="1"/>
    <c:plus>{{ data(trace.errors[0]) }}</c:plus><c:minus>{{ data(trace.errors[1]) }}</c:minus>
    <c:spPr>{{ stroke(look.INK if chart.kind == "bar" else trace.colour, 1) }}</c:spPr>
  </c:errBars>
  {% endif %}
  {% if chart.kind == "scatter" %}
  <c:xVal>{{ data(trace.along) }}</c:xVal><c:yVal>{{ data(trace.values) }}</c:yVal>
  {% else %}
  <c:cat>{{ data(trace.along, "str") }}</c:cat><c:val>{{ data(trace.values) }}</c:val>
  {% endif %}
  {% if chart.kind != "bar" %}<c:smooth val="0"/>{% endif %}
</c:ser>
{% endmacro %}

{% macro value_axis(id, scale, name, position, hidden=false) %}
<c:valAx>
  <c:axId val="{{ id }}"/>
  <c:scaling><c:orientation val="minMax"/><c:max val="{{ scale.high }}"/><c:min val="{{ scale.low }}"/></c:scaling>
  <c:delete val="{{ hidden|int }}"/><c:axPos val="{{ position }}"/>
  {% if chart.grid and not hidden %}<c:majorGridlines><c:spPr>{{ stroke(look.FAINT) }}</c:spPr></c:majorGridlines>{% endif %}
  {{ title(name) }}
  <c:numFmt formatCode="{{ scale.excel }}" sourceLinked="0"/>
  <c:majorTickMark val="none"/><c:minorTickMark val="none"/>
  <c:tickLblPos val="{{ 'nextTo' if chart.kind == 'bar' else 'low' }}"/>
  <c:spPr>{{ stroke("") }}</c:spPr>{{ text_style(look.MUTED) }}
  <c:crossAx val="{{ 3 - id }}"/>
  <c:crosses val="{{ {'bar': 'max', 'line': 'autoZero', 'scatter': 'min'}[chart.kind] }}"/>
  <c:crossBetween val="{{ 'midCat' if chart.kind == 'scatter' else 'between' }}"/>
  <c:majorUnit val="{{ scale.step }}"/>
</c:valAx>
{% endmacro %}

{% macro category_axis(bar) %}
<c:catAx>
  <c:axId val="1"/>
  <c:scaling><c:orientation val="{{ 'maxMin' if bar else 'minMax' }}"/></c:scaling>
  <c:delete val="0"/><c:axPos val="{{ 'l' if bar else 'b' }}"/>
  {{ title(chart.along_title) }}
  <c:numFmt formatCode="General" sourceLinked="0"/>
  <c:majorTickMark val="none"/><c:minorTickMark val="none"/><c:tickLblPos val="low"/>
  <c:spPr>{{ stroke(look.RULE) }}</c:spPr>{{ text_style(look.INK if bar else look.MUTED) }}
  <c:crossAx val="2"/><c:crosses val="autoZero"/><c:auto val="0"/>
  {% if bar %}<c:tickLblSkip val="1"/>{% endif %}
  <c:noMultiLvlLbl val="1"/>
</c:catAx>
{% endmacro %}

{% macro place(left, top, width, height) %}
<c:xMode val="edge"/><c:yMode val="edge"/>
<c:x val="{{ left / chart.frame.width }}"/><c:y val="{{ top / chart.frame.height }}"/>
<c:w val="{{ width / chart.frame.width }}"/><c:h val="{{ height / chart.frame.height }}"/>
{% endmacro %}

<c:chartSpace xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
  <c:roundedCorners val="0"/>
  <c:chart>
    {{ title(chart.title, look.INK) }}
    <c:autoTitleDeleted val="{{ (not chart.title)|int }}"/>
    <c:plotArea>
      <c:layout><c:manualLayout>
        <c:layoutTarget val="inner"/>{{ place(chart.plot.left, chart.plot.top, chart.plot.width, chart.plot.height) }}
      </c:manualLayout></c:layout>
      <c:{{ chart.kind }}Chart>
        {% if chart.kind == "bar" %}
        <c:barDir val="bar"/><c:grouping val="{{ 'stacked' if chart.stacked else 'clustered' }}"/>
        {% elif chart.kind == "line" %}
        <c:grouping val="standard"/>
        {% else %}
        <c:scatterStyle val="lineMarker"/>
        {% endif %}
        <c:varyColors val="0"/>
        {% for trace in chart.traces %}{{ series(loop.index0, trace) }}{% endfor %}
        {% if chart.kind == "bar" %}
        <c:gapWidth val="45"/><c:overlap val="{{ chart.overlap }}"/>
        {% elif chart.kind == "line" %}
        <c:marker val="1"/>
        {% endif %}
        <c:axId val="1"/><c:axId val="2"/>
      </c:{{ chart.kind }}Chart>
      {{ value_axis(1, chart.along, chart.along_title, "b") if chart.along else category_axis(chart.kind == "bar") }}
      {{ value_axis(2, chart.values, chart.values_title, "b" if chart.kind == "bar" else "l", chart.values_hidden) }}
      <c:spPr><a:noFill/>{{ stroke("" if chart.grid else look.RULE) }}</c:spPr>
    </c:plotArea>
    {% if chart.legend %}
    <c:legend>
      <c:legendPos val="t"/>
      {% for trace in chart.traces %}
      {% if not trace.in_legend %}<c:legendEntry><c:idx val="{{ loop.index0 }}"/><c:delete val="1"/></c:legendEntry>{% endif %}
      {% endfor %}
      <c:overlay val="0"/>{{ text_style(look.INK) }}
    </c:legend>
    {% endif %}
    <c:plotVisOnly val="1"/><c:dispBlanksAs val="gap"/>
  </c:chart>
  <c:spPr><a:noFill/>{{ stroke("") }}</c:spPr>
</c:chartSpace>
